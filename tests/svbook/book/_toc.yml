format: jb-book
root: index
chapters:
  - file: chapters/05-scoring
  - file: assignments/viterbi
  - file: appendices/reference
