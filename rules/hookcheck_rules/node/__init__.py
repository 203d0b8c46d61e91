"""Steps that succeed, and leave the node in another state than their author meant."""
