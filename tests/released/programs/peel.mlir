// FIRES: my-peel-first
func.func @marked(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield {acme.last} %i : index loc("last.c":1:2)
  }
  return %last : index
}

// -----

// OFFERED: my-peel-first
func.func @marked(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield {acme.last} %i : index loc("last.c":1:2)
  }
  return %last : index
}

// -----

// FIRES: my-peel-last
func.func @marked(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield {acme.last} %i : index loc("last.c":1:2)
  }
  return %last : index
}
