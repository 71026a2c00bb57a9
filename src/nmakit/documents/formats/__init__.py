"""One module for each way of writing a document. None of them knows any statistics."""
