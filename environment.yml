# conda env create -f environment.yml && conda activate svlib && svlib book
name: svlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - c-compiler  # pysptk builds from source
  - pip
  - pip:
      - -c constraints.txt
      - -e .[lab]
