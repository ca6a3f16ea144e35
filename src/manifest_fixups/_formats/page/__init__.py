"""`--format html`: one page that has a whole report, and loads nothing."""
