"""What makes two findings the same one: after an edit, under another name, or in a baseline."""
