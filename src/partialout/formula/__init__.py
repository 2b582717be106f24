"""From a table and a formula to columns, and which columns make each term."""
