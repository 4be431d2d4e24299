"""Columns and tables: strings, times, groups, joins and windows."""
