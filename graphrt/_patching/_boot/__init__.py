"""On PYTHONPATH under `graphrt run`, so it must hold nothing but sitecustomize."""
