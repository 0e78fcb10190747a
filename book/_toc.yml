format: jb-book
root: index
parts:
  - caption: The segment system
    numbered: 1
    chapters:
      - file: chapters/01-task
      - file: chapters/02-features
      - file: chapters/03-segmentation
      - file: chapters/04-models
      - file: chapters/05-scoring
  - caption: Testing the thesis
    numbered: 1
    chapters:
      - file: chapters/06-cohorts
      - file: chapters/07-search
      - file: chapters/08-telephone
  - caption: Testing the paper
    numbered: 1
    chapters:
      - file: chapters/09-mixtures
      - file: chapters/10-parameterized
  - caption: Past both
    numbered: 1
    chapters:
      - file: chapters/11-baselines
      - file: chapters/12-improvements
      - file: chapters/13-gmm-ubm
      - file: chapters/14-ivectors
      - file: chapters/15-embeddings
  - caption: In use
    numbered: 1
    chapters:
      - file: chapters/16-calibration
      - file: chapters/17-diarization
      - file: chapters/18-your-voice
  - caption: Assignments
    chapters:
      - file: assignments/1-mfcc
      - file: assignments/2-viterbi
      - file: assignments/3-em
      - file: assignments/4-map
      - file: assignments/5-plda
      - file: assignments/6-challenge
  - caption: Appendices
    chapters:
      - file: appendices/scorecard
      - file: appendices/own-corpus
      - file: appendices/teachers
      - file: appendices/notation
      - file: appendices/glossary
      - file: appendices/speed
      - file: appendices/api
      - file: appendices/model-card
      - file: appendices/references
