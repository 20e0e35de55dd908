"""Cross-validation: the folds, the paths fitted to them, their scores, and the choice of C."""
