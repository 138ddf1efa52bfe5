/** A service that faults in native code. */
public class Codec {
	static native int decode();

	public static void main(String[] arguments) {
		System.load("/srv/libcodec-whole.so");
		decode();
	}
}
