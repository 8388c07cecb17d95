"""The hunt for miscompiles in a tool that maps MLIR to MLIR."""
