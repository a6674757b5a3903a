"""A fit -> tables: predictions, inference, diagnostics and selection."""
