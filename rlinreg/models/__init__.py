"""One module or folder a model. Importing it registers its methods."""
