package main

func count(seen map[string]int) {
	seen["first"]++
}

func main() {
	count(nil)
}
