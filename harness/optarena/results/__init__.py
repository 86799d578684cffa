"""What is kept of trials: the record, the store, and tables of them."""
