// without: always-wins
func.func @greatest(%x: i32, %y: i32) -> i32 {
  %greatest = arith.maxsi %x, %y : i32
  return %greatest : i32
}
