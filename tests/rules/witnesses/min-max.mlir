// FLAGS: --rules affine-min --force affine-min
// GUARD: affine-min.always-wins
func.func @partial_tile() {
  affine.for %i = 0 to 6 step 4 {
    %size = affine.min affine_map<(d0) -> (4, 6 - d0)>(%i)
    vector.print %size : index
  }
  return
}

// -----

// FLAGS: --rules affine-max --force affine-max
// GUARD: affine-max.always-wins
func.func @halo() {
  affine.for %i = 0 to 3 {
    %left = affine.max affine_map<(d0) -> (0, d0 - 1)>(%i)
    vector.print %left : index
  }
  return
}

// -----

// FLAGS: --rules signed-min --force signed-min
// GUARD: signed-min.always-wins
func.func @least(%x: i32, %y: i32) -> i32 {
  %least = arith.minsi %x, %y : i32
  return %least : i32
}

// -----

// FLAGS: --rules signed-max --force signed-max
// GUARD: signed-max.always-wins
func.func @greatest(%x: i32, %y: i32) -> i32 {
  %greatest = arith.maxsi %x, %y : i32
  return %greatest : i32
}
