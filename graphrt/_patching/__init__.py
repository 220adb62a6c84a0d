"""How graphrt changes other modules: import hooks, old names, patches, the caller rule and start-up."""
