// An affine op inside an unknown op cannot be respelled, so the counter that it uses must stay a dim.
// FLAGS: --rules coalesce --force coalesce

// CHECK-COUNT-3: affine.for
// CHECK: affine.load %m[%k]
func.func @captured(%m: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    "acme.start"() : () -> ()
    affine.for %j = 0 to 3 {
      affine.for %k = affine_map<(d0) -> (d0)>(%i) to %n {
        "acme.run"() ({
          %v = affine.load %m[%k] : memref<?xi32>
          "acme.end"(%v) : (i32) -> ()
        }) : () -> ()
      }
    }
  }
  return
}
