# What the jobs need, for `--sdm conda`. The versions are those of constraints.txt.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - av==18.1.1
      - charset-normalizer==3.5.3
      - filelock==4.7.0
      - huggingface-hub==2.9.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - mlflow==3.19.0
      - numpy==2.4.6
      - openpyxl==3.1.5
      - optuna==5.1.0
      - pandas==3.1.2
      - praat-parselmouth==0.4.7
      - pyarrow==26.0.1
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - safetensors==0.8.0
      - scipy==1.17.1
      - soundfile==0.14.0
      - soxr==1.2.0
      - sqlalchemy==2.0.59
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
