"""Drawing. These modules see arrays only, and load matplotlib when the first plot is drawn."""
