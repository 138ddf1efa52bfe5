// A service that panics.
fn main() {
    let port: Option<u16> = std::env::var("PORT").ok().and_then(|text| text.parse().ok());
    println!("{}", port.expect("PORT is not set"));
}
