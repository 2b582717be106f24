# Otter Assign's settings for every assignment. A source's own first cell can override them.
init_cell: false  # the sources have their own, which still works if the notebook is renamed
export_cell: false  # students hand in the notebook itself
strip_solutions_from_all_cells: true
show_question_points: true
tests:
  files: true
  ok_format: false
generate:
  show_hidden: false  # true lets students see hidden results once Gradescope's marks are published
