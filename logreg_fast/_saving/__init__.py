"""Pickles and JSON files of estimators, both made from one versioned state."""
