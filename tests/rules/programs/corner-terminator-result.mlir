// An op on a terminator's result cannot rise into that terminator's block.
// FLAGS: --rules none

// CHECK: "acme.invoke"
// CHECK-NEXT: ^loop:
// CHECK-NEXT: arith.muli
func.func @after_invoke(%x: i32) {
  %result = "acme.invoke"()[^loop] : () -> i32
^loop:
  %product = arith.muli %result, %x : i32
  %again = "acme.use"(%product) : (i32) -> i1
  cf.cond_br %again, ^loop, ^done
^done:
  return
}
