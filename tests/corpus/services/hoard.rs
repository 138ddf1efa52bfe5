#[inline(never)]
fn load_index(entries: usize) -> Vec<u64> {
    vec![1; entries]
}

fn main() {
    println!("{:?}", load_index(std::env::args().count() << 50).last());
}
