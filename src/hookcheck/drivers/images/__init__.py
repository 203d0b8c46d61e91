"""What node images are made from, whichever driver boots them."""
