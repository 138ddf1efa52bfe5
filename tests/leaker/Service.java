// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/** Usage: java Service.java deflaters|heap|PATH-OF-A-JNI-LIBRARY. It prints its PID once warm. */
public class Service {
    private static final List<Object> KEPT = new ArrayList<>();

    private static native void leak();

    private static native void scratch();

    private static void compress(boolean ends) {
        Deflater deflater = new Deflater();

        deflater.setInput(new byte[4000]);
        deflater.finish();
        deflater.deflate(new byte[4000]);
        if (ends) {
            deflater.end();
        } else {
            KEPT.add(deflater);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        if (args[0].startsWith("/")) {
            System.load(args[0]);
        }
        for (int request = 0;; request++) {
            compress(!args[0].equals("deflaters") || request % 10 != 0);
            if (args[0].equals("heap")) {
                KEPT.add(new byte[20000]);
            } else if (args[0].startsWith("/")) {
                scratch();
                leak();
            }
            if (request == 200) {
                System.out.println(ProcessHandle.current().pid());
            }
            Thread.sleep(4);
        }
    }
}
