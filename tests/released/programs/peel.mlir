// FIRES: my-peel-first
func.func @last(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield %i : index
  }
  return %last : index
}

// -----

// OFFERED: my-peel-first
func.func @last(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield %i : index
  }
  return %last : index
}

// -----

// FIRES: my-peel-last
func.func @last(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield %i : index
  }
  return %last : index
}
