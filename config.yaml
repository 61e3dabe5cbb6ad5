# Every key is described in docs/configuration.md. Put your changes in a file of your own and pass it with
# --configfile: it is merged over this one.
run: [demo]
data: data
results: results

experiments:
  # Generated speech in generated noise, with a small network. Needs no download.
  demo:
    corpus: synthetic-emodb
    noise: synthetic
    conditions: [multi]
    divisions: [eird, edrd, eicv, edcv]
    networks: {a-capsnet: {channels: 32}}
    training: {epochs: 5, min_epoch_examples: 1, batch_size: 32, learning_rate: 0.003}

  # Real speech in real noise, tested on unseen speakers.
  emodb-quick:
    corpus: emodb
    conditions: [10]
    divisions: [edcv]
    training: {epochs: 8, batch_size: 64}

  # The A-CapsNet paper's 120 trainings (unit clip), and the same on unseen speakers.
  emodb-capsnet:
    corpus: emodb
    conditions: [-10, -5, 0, 5, 10, multi]
    divisions: [eird, edrd, eicv, edcv]
    unit: [clip, speaker]

  # Does training in noise help? Shares its multi trainings with emodb-capsnet.
  emodb-augmentation:
    corpus: emodb
    conditions: [clean, multi]
    test_conditions: [clean, -10, -5, 0, 5, 10]
    divisions: [edcv]
