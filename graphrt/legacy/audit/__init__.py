"""`graphrt doctor`: what a project uses (sources), and whether the layer has it (probe)."""
