/** A service that cannot open its store. */
public class Ledger {
	static void open() {
		throw new IllegalStateException("the store is locked");
	}

	public static void main(String[] arguments) {
		open();
	}
}
