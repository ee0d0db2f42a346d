"""From records to the files of a result folder. Nothing here fits a model."""
