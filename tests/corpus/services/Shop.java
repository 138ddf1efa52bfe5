// As a framework fails: pages of log, and then a trace with the cause in its middle.
public class Shop {
    static void connect(int depth) throws Exception {
        if (depth > 0)
            connect(depth - 1);
        new java.net.Socket("127.0.0.1", 5432).close();
    }

    static void start(int depth) {
        if (depth > 0)
            start(depth - 1);
        try {
            connect(200);
        } catch (Exception cause) {
            throw new IllegalStateException("cannot make the data source", cause);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 200; i++)
            System.err.println("INFO loading bean " + i);
        start(200);
    }
}
