// A load from these temporaries is not the same as running the producer again.

func.func private @make(%x: i32) -> memref<1xi32> {
  %a = memref.alloc() : memref<1xi32>
  affine.store %x, %a[0] : memref<1xi32>
  return %a : memref<1xi32>
}

// CHECK-LABEL: func.func @rows
// CHECK: memref.alloc() : memref<64xmemref
func.func @rows(%x: i32) -> i32 {
  %t = memref.alloc() : memref<64xmemref<1xi32>>
  affine.for %i = 0 to 64 {
    %a = memref.alloc() : memref<1xi32>
    affine.store %a, %t[%i] : memref<64xmemref<1xi32>>
  }
  %p = affine.load %t[3] : memref<64xmemref<1xi32>>
  affine.store %x, %p[0] : memref<1xi32>
  %r = affine.for %i = 3 to 40 step 32 iter_args(%s = %x) -> i32 {
    %k = affine.apply affine_map<(d) -> (d mod 32)>(%i)
    %q = affine.load %t[%k] : memref<64xmemref<1xi32>>
    %v = affine.load %q[0] : memref<1xi32>
    %n = arith.addi %s, %v : i32
    affine.yield %n : i32
  }
  return %r : i32
}

// CHECK-LABEL: func.func @rows2
// CHECK: memref.alloc() : memref<64xmemref
func.func @rows2(%x: i32, %y: i32, %j: index) -> i32 {
  %t = memref.alloc() : memref<64xmemref<1xi32>>
  affine.for %i = 0 to 64 {
    %a = func.call @make(%x) : (i32) -> memref<1xi32>
    affine.store %a, %t[%i] : memref<64xmemref<1xi32>>
  }
  %p = affine.load %t[3] : memref<64xmemref<1xi32>>
  affine.store %y, %p[0] : memref<1xi32>
  %q = affine.load %t[symbol(%j) mod 64] : memref<64xmemref<1xi32>>
  %v = affine.load %q[0] : memref<1xi32>
  return %v : i32
}

// CHECK-LABEL: func.func @overlap
// CHECK: affine.load %t[0, 1]
func.func @overlap(%in: memref<8x8xi32>) -> i32 {
  %t = memref.alloca() : memref<8x8xi32, strided<[1, 1]>>
  affine.for %i = 0 to 8 { affine.for %j = 0 to 8 {
    %a = affine.load %in[%i, %j] : memref<8x8xi32>
    affine.store %a, %t[%i, %j] : memref<8x8xi32, strided<[1, 1]>>
  } }
  %v = affine.load %t[0, 1] : memref<8x8xi32, strided<[1, 1]>>
  return %v : i32
}
