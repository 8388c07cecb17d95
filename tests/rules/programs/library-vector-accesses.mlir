// CHECK-LABEL: @known_masks
// CHECK-NEXT: %[[ROW:.*]] = vector.load %m[%i] {alignment = 1 : i64}
// CHECK-NEXT: vector.store %[[ROW]], %n[%i]
// CHECK-NEXT: return %v
func.func @known_masks(%m: memref<8xi8>, %n: memref<8xi8>, %i: index, %v: vector<2xi8>) -> vector<2xi8> {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %all = vector.create_mask %c9 : vector<2xi1>
  %none = vector.create_mask %c0 : vector<2xi1>
  %square = vector.constant_mask [1, 2] : vector<2x2xi1>
  %top = vector.extract %square[0] : vector<2xi1> from vector<2x2xi1>
  %row = vector.maskedload %m[%i], %all, %v {alignment = 1} : memref<8xi8>, vector<2xi1>, vector<2xi8> into vector<2xi8>
  vector.maskedstore %n[%i], %top, %row : memref<8xi8>, vector<2xi1>, vector<2xi8>
  vector.maskedstore %m[%i], %none, %v : memref<8xi8>, vector<2xi1>, vector<2xi8>
  %s = vector.step : vector<2xindex>
  %r = vector.gather %m[%i][%s], %none, %v : memref<8xi8>, vector<2xindex>, vector<2xi1>, vector<2xi8> into vector<2xi8>
  return %r : vector<2xi8>
}

// CHECK-LABEL: @rows_lie_apart
// CHECK: vector.maskedload
func.func @rows_lie_apart(%m: memref<4xi8, strided<[2]>>, %i: index, %v: vector<2xi8>) -> vector<2xi8> {
  %all = vector.constant_mask [2] : vector<2xi1>
  %r = vector.maskedload %m[%i], %all, %v : memref<4xi8, strided<[2]>>, vector<2xi1>, vector<2xi8> into vector<2xi8>
  return %r : vector<2xi8>
}

// CHECK-LABEL: @in_bounds
// CHECK-NOT: vector.mask
// CHECK: vector.transfer_read %m{{.*}} {in_bounds = [true, false]}
// CHECK: vector.transfer_write %{{.*}} {in_bounds = [false, true]}
func.func @in_bounds(%m: memref<3x3xi8>, %t: tensor<?x4xi8>, %pad: i8) -> tensor<?x4xi8> {
  %c1 = arith.constant 1 : index
  %all = vector.constant_mask [2, 3] : vector<2x3xi1>
  %v = vector.mask %all { vector.transfer_read %m[%c1, %c1], %pad : memref<3x3xi8>, vector<2x3xi8> }
    : vector<2x3xi1> -> vector<2x3xi8>
  %r = vector.transfer_write %v, %t[%c1, %c1] : vector<2x3xi8>, tensor<?x4xi8>
  return %r : tensor<?x4xi8>
}

// CHECK-LABEL: @unused
// CHECK-NEXT: vector.mask %some { vector.transfer_write
// CHECK-NEXT: return
func.func @unused(%m: memref<4xi8>, %i: index, %pad: i8, %some: vector<2xi1>, %v: vector<2xi8>) {
  %a = vector.transfer_read %m[%i], %pad : memref<4xi8>, vector<2xi8>
  %b = vector.mask %some { vector.reduction <add>, %a : vector<2xi8> into i8 } : vector<2xi1> -> i8
  vector.mask %some { vector.transfer_write %v, %m[%i] : vector<2xi8>, memref<4xi8> } : vector<2xi1>
  return
}
