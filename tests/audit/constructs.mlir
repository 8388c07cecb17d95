// Each @test_ function takes 0, 1, 2 or 3, and folds all that it computes into one number.
memref.global "private" constant @table : memref<4x6xi64> = dense<[
  [1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12], [13, 14, 15, 16, 17, 18], [19, 20, 21, 22, 23, 24]]>

func.func private @mix(%sum: i64, %i: index) -> i64 {
  %k = arith.constant 31 : i64
  %x = arith.index_cast %i : index to i64
  %scaled = arith.muli %sum, %k : i64
  %r = arith.addi %scaled, %x : i64
  return %r : i64
}

func.func @test_subview(%n: index) -> i64 {
  %t = memref.get_global @table : memref<4x6xi64>
  %row = memref.subview %t[%n, 1] [1, 3] [1, 2] : memref<4x6xi64> to memref<3xi64, strided<[2], offset: ?>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %row
    : memref<3xi64, strided<[2], offset: ?>> -> memref<i64>, index, index, index
  %x = affine.load %row[2] : memref<3xi64, strided<[2], offset: ?>>
  %y = call @mix(%x, %offset) : (i64, index) -> i64
  %r = call @mix(%y, %stride) : (i64, index) -> i64
  return %r : i64
}

func.func @test_reshapes(%n: index) -> i64 {
  %c1 = arith.constant 1 : index
  %t = memref.get_global @table : memref<4x6xi64>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<4x6xi64> into memref<24xi64>
  %tall = memref.expand_shape %flat [[0, 1]] output_shape [8, 3] : memref<24xi64> into memref<8x3xi64>
  %wide = memref.transpose %tall (i, j) -> (j, i) : memref<8x3xi64> to memref<3x8xi64, strided<[1, 3]>>
  %odd = memref.reinterpret_cast %t to offset: [2], sizes: [4], strides: [5]
    : memref<4x6xi64> to memref<4xi64, strided<[5], offset: 2>>
  %x = memref.load %wide[%c1, %n] : memref<3x8xi64, strided<[1, 3]>>
  %y = memref.load %odd[%n] : memref<4xi64, strided<[5], offset: 2>>
  %r = arith.muli %x, %y : i64
  return %r : i64
}

func.func @test_copy_and_atomic(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %k = arith.constant 100 : i64
  %t = memref.get_global @table : memref<4x6xi64>
  %m = memref.alloc() : memref<4x6xi64>
  memref.copy %t, %m : memref<4x6xi64> to memref<4x6xi64>
  %old = memref.atomic_rmw addi %k, %m[%n, %n] : (i64, memref<4x6xi64>) -> i64
  %any = memref.cast %m : memref<4x6xi64> to memref<?x6xi64>
  %rows = memref.dim %any, %c0 : memref<?x6xi64>
  %x = affine.load %any[2, 2] : memref<?x6xi64>
  memref.dealloc %m : memref<4x6xi64>
  %sum = arith.addi %x, %old : i64
  %r = call @mix(%sum, %rows) : (i64, index) -> i64
  return %r : i64
}

func.func @test_affine(%n: index) -> i64 {
  %one = arith.constant 1 : i64
  %r = affine.for %i = max affine_map<()[s0] -> (-3, s0 * 2 - 7)>()[%n] to min affine_map<()[s0] -> (3, s0 + 1)>()[%n]
      step 2 iter_args(%sum = %one) -> i64 {
    %x = affine.if affine_set<(d0) : (d0 + 2 >= 0, (d0 + 1) mod 4 == 0)>(%i) -> index {
      %a = affine.apply affine_map<(d0) -> (d0 floordiv 2 + (d0 ceildiv 3) * 10)>(%i)
      affine.yield %a : index
    } else {
      %b = affine.max affine_map<(d0) -> (d0 mod 5, d0 * -1)>(%i)
      affine.yield %b : index
    }
    %next = func.call @mix(%sum, %x) : (i64, index) -> i64
    affine.yield %next : i64
  }
  return %r : i64
}

func.func @test_index_ops(%n: index) -> i64 {
  %zero = arith.constant 0 : i64
  %x = affine.apply affine_map<()[s0] -> (s0 * 17 - 20)>()[%n]
  %d:3 = affine.delinearize_index %x into (3, 4) : index, index, index
  %y = affine.linearize_index disjoint [%d#0, %d#2, %d#1] by (4, 3) : index
  %r = call @mix(%zero, %y) : (i64, index) -> i64
  return %r : i64
}

func.func @test_parallel(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.get_global @table : memref<4x6xi64>
  %cells = memref.alloca() : memref<4xi64>
  scf.forall (%i) in (4) {
    %x = memref.load %t[%i, %n] : memref<4x6xi64>
    memref.store %x, %cells[%i] : memref<4xi64>
  }
  %product = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("muli") -> i64 {
    %x = affine.load %cells[%i] : memref<4xi64>
    affine.yield %x : i64
  }
  %r = scf.parallel (%i, %j) = (%c0, %c1) to (%n, %c2) step (%c2, %c1) init (%product) -> i64 {
    %x = memref.load %t[%i, %j] : memref<4x6xi64>
    scf.reduce(%x : i64) {
    ^bb0(%a: i64, %b: i64):
      %sum = arith.addi %a, %b : i64
      scf.reduce.return %sum : i64
    }
  }
  return %r : i64
}

func.func @test_while_and_switch(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %r:2 = scf.while (%i = %c0, %sum = %one) : (index, i64) -> (index, i64) {
    %go = arith.cmpi slt, %i, %n : index
    %next = func.call @mix(%sum, %i) : (i64, index) -> i64
    scf.condition(%go) %i, %next : index, i64
  } do {
  ^bb0(%i: index, %sum: i64):
    %x = scf.index_switch %i -> index
      case 1 { scf.yield %n : index }
      default { scf.yield %c1 : index }
    %j = arith.addi %i, %x : index
    scf.yield %j, %sum : index, i64
  }
  return %r#1 : i64
}

func.func @test_blocks(%n: index) -> i64 {
  %one = arith.constant 1 : i32
  %start = arith.constant 5 : i64
  %count = arith.index_cast %n : index to i32
  cf.br ^head(%count, %start : i32, i64)
^head(%k: i32, %sum: i64):
  cf.switch %k : i32, [default: ^step(%sum : i64), -1: ^done, 2: ^step(%start : i64)]
^step(%kept: i64):
  %next = call @mix(%kept, %n) : (i64, index) -> i64
  %less = arith.subi %k, %one : i32
  cf.br ^head(%less, %next : i32, i64)
^done:
  return %sum : i64
}

func.func @test_unsigned_counter(%n: index) -> i64 {
  %zero = arith.constant 0 : i64
  %low = arith.constant 126 : i8
  %step = arith.constant 1 : i8
  %more = arith.index_cast %n : index to i8
  %high = arith.addi %low, %more : i8
  %r = scf.for unsigned %i = %low to %high step %step iter_args(%sum = %zero) -> i64 : i8 {
    %x = arith.index_cast %i : i8 to index
    %next = func.call @mix(%sum, %x) : (i64, index) -> i64
    scf.yield %next : i64
  }
  return %r : i64
}

func.func @test_vectors(%n: index) -> i64 {
  %c1 = arith.constant 1 : index
  %t = memref.get_global @table : memref<4x6xi64>
  %weights = arith.constant dense<[1, -10, 100]> : vector<3xi64>
  %v = vector.load %t[%n, %c1] : memref<4x6xi64>, vector<3xi64>
  %x = "vector.extract"(%v) <{static_position = array<i64: 1>}> : (vector<3xi64>) -> i64
  %w = "vector.insert"(%x, %weights) <{static_position = array<i64: 0>}> : (i64, vector<3xi64>) -> vector<3xi64>
  %all = "vector.broadcast"(%x) : (i64) -> vector<3xi64>
  %less = arith.cmpi slt, %w, %all : vector<3xi64>
  %picked = arith.select %less, %v, %w : vector<3xi1>, vector<3xi64>
  %m = memref.alloca() : memref<4xi64>
  affine.vector_store %picked, %m[1] : memref<4xi64>, vector<3xi64>
  %tail = affine.vector_load %m[1] : memref<4xi64>, vector<3xi64>
  %r = "vector.reduction"(%tail) <{kind = #vector.kind<mul>}> : (vector<3xi64>) -> i64
  return %r : i64
}

func.func @test_complex(%n: index) -> i64 {
  %k = arith.constant 0.3 : f64
  %whole = arith.index_cast %n : index to i64
  %x = arith.sitofp %whole : i64 to f64
  %z = complex.create %x, %k : complex<f64>
  %w = complex.create %k, %k : complex<f64>
  %product = complex.mul %z, %w : complex<f64>
  %sum = complex.sub %product, %z : complex<f64>
  %re = complex.re %sum : complex<f64>
  %im = complex.im %sum : complex<f64>
  %ratio = arith.divf %re, %im : f64
  %r = arith.bitcast %ratio : f64 to i64
  return %r : i64
}
