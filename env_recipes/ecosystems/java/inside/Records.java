package fixmill;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One stream of signed records. Like all the classes here, it must compile with Java 8. */
final class Records {
    // Taken before any test runs.
    private static final String KEY = System.clearProperty("fixmill.key");
    private static final String PATH = System.clearProperty("fixmill.records");
    private static final String MODULE = System.getProperty("fixmill.module", "/").substring(1);
    private static final int LONGEST_MESSAGE = 4000;

    private final String key, path, stream;
    private final Map<String, Long> started = new ConcurrentHashMap<>();
    private int position;

    Records(String key, String path, String stream) {
        this.key = key;
        this.path = path;
        this.stream = stream;
    }

    static Records ofTests() {
        return new Records(KEY, PATH, Long.toString(System.nanoTime()));
    }

    void start(String test) {
        started.put(test, System.nanoTime());
        write("start", test, MODULE, "", 0, "");
    }

    void finish(String test, String status, Throwable thrown) {
        Long since = started.remove(test);
        StringWriter trace = new StringWriter();
        if (thrown != null) {
            thrown.printStackTrace(new PrintWriter(trace));
        }
        long milliseconds = since == null ? 0 : (System.nanoTime() - since) / 1000000;
        String cause = thrown == null ? "" : thrown.getClass().getName();
        write(status, test, MODULE, cause, milliseconds, trace.toString());
    }

    /** Tests that would not load: there is none to put the failure down to. */
    void loadError(String cause, String message) {
        write("load_error", "", "", cause, 0, message);
    }

    void open() {
        write("open", "", "", "", 0, "");
    }

    void close(String exitCode) {
        write("close", "", "", exitCode, 0, "");
    }

    synchronized void write(
            String event, String test, String file, String cause, long milliseconds, String message) {
        if (path == null) {
            return;
        }
        StringBuilder text = new StringBuilder(stream).append('\t').append(position++);
        String cut = message.substring(0, Math.min(message.length(), LONGEST_MESSAGE));
        for (String field : new String[] {event, test, file, cause, Long.toString(milliseconds), cut}) {
            text.append('\t').append(field.replace("%", "%25").replace("\t", "%09").replace("\n", "%0A"));
        }
        try (FileOutputStream out = new FileOutputStream(path, true)) {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest((text + "\t" + key).getBytes(UTF_8));
            String signature = new BigInteger(1, digest).setBit(256).toString(16).substring(1);
            out.write(("\n" + signature + "\t" + text + "\n").getBytes(UTF_8));
        } catch (IOException | NoSuchAlgorithmException error) {
            throw new IllegalStateException(error);
        }
    }
}
