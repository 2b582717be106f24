format: jb-book
root: chapters/index
parts:
  - caption: Adjusted slopes
    numbered: 2
    chapters:
      - file: chapters/01-adjusting
      - file: chapters/02-theorem
      - file: chapters/03-shortcuts
      - file: chapters/04-added-variable
  - caption: Partial residuals
    numbered: 2
    chapters:
      - file: chapters/05-partial-residuals
      - file: chapters/06-quadratic
      - file: chapters/07-three-curves
      - file: chapters/08-omitted-variables
      - file: chapters/09-when-plots-mislead
  - caption: In practice
    numbered: 2
    chapters:
      - file: chapters/10-case-study
      - file: chapters/11-beyond
      - file: chapters/12-your-data
  - caption: Partialling out in research
    numbered: 2
    chapters:
      - file: chapters/13-confounding
      - file: chapters/14-panels
      - file: chapters/15-binned-scatter
      - file: chapters/16-whose-effect
      - file: chapters/17-many-controls
      - file: chapters/18-experiments
      - file: chapters/19-additive-models
  - caption: Reference
    chapters:
      - file: chapters/claims
      - file: chapters/notation
      - file: chapters/files
      - file: chapters/api
      - file: chapters/instructors
      - file: chapters/references
      - file: chapters/terms
