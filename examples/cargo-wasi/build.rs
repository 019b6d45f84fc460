fn main() {
    cc::Build::new().cpp(true).file("src/number.cpp").compile("number");
    println!("cargo::rerun-if-changed=src/number.cpp");
}
