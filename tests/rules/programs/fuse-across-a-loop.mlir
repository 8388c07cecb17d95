// The loop in the middle has another range and its own buffer, so it moves out of the way.
// FLAGS: --rules fuse-loops --force fuse-loops --assume-noalias

// CHECK: affine.for {{.*}} to 3
// CHECK: affine.for {{.*}} to 8
// CHECK-NOT: affine.for
func.func @test(%a: memref<8xi32>, %b: memref<8xi32>, %other: memref<3xi32>, %v: i32) {
  affine.for %i = 0 to 8 {
    affine.store %v, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 3 {
    affine.store %v, %other[%i] : memref<3xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}
