"""Figures that the two papers report, to be shown beside ours. Nothing is computed from them."""

A_CAPSNET_CONDITIONS = ["snr-10", "snr-5", "snr0", "snr5", "snr10", "multi"]
A_CAPSNET_ACCURACY = {
    "eird": [57.68, 72.62, 88.08, 96.24, 99.26, 89.45],
    "edrd": [57.48, 73.05, 87.05, 95.60, 99.36, 89.45],
    "eicv": [57.39, 71.14, 87.70, 97.00, 99.14, 89.30],
    "edcv": [56.89, 71.70, 88.29, 96.37, 99.23, 89.01],
}
"""Table 2 of doi:10.3390/app122412983, in %."""

FUSION_COUNTS = {
    "sadness": (15184, 5456, 831, 1013),
    "anger": (6466, 6354, 897, 1106),
    "neutral": (5515, 5781, 866, 1069),
    "happiness": (3126, 5800, 817, 1039),
    "disgust": (2099, 5151, 861, 767),
    "neutral+sadness": (2909, 5023, 700, 972),
    "anger+sadness": (1625, 5274, 781, 982),
    "happiness+neutral": (1313, 5335, 920, 1114),
    "anger+neutral": (640, 4935, 1032, 799),
    "anger+disgust": (627, 6178, 1136, 1085),
    "disgust+sadness": (480, 5400, 1279, 796),
    "happiness+sadness": (395, 5818, 780, 1317),
    "disgust+neutral": (266, 4835, 1068, 790),
}
"""Of doi:10.3390/app14177604: utterances (Table 3), then training, validation and test windows (Table 4)."""

FUSION_SCORES = {
    "vit": (67.8, 51.2),
    "vit-square": (67.7, 49.9),
    "cnn-lstm": (70.7, 49.9),
    "dnn": (57.2, 38.9),
    "vit+cnn-lstm": (71.2, 52.2),
    "vit+dnn": (69.0, 46.5),
    "cnn-lstm+dnn": (70.1, 47.8),
    "vit+cnn-lstm+dnn": (70.6, 50.9),
}
"""Binary accuracy and F1 of its Tables 7 to 9, in %."""
