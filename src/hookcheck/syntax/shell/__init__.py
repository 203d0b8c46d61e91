"""Shell scripts as a small syntax tree, built from tree-sitter-bash's."""
