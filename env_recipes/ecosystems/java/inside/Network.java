package fixmill;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Locale;
import java.util.Properties;

/** Writes the host's certificates, proxy and mirror to a folder, in the forms that Maven and Gradle read. */
public final class Network {
    public static void main(String[] arguments) throws Exception {
        Path folder = Paths.get(arguments[0]);
        String settings = "<settings>" + mirror() + proxy() + "</settings>";
        Files.write(folder.resolve("settings.xml"), settings.getBytes(UTF_8));
        Files.write(folder.resolve("options"), trustStore(folder.resolve("trusted")).getBytes(UTF_8));
        try (OutputStream out = Files.newOutputStream(folder.resolve("gradle.properties"))) {
            gradleProxy().store(out, null);
        }
    }

    private static String trustStore(Path path) throws Exception {
        if (variable("SSL_CERT_FILE").isEmpty()) {
            return "";
        }
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        try (InputStream bundle = Files.newInputStream(Paths.get(variable("SSL_CERT_FILE")));
                OutputStream out = Files.newOutputStream(path)) {
            for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(bundle)) {
                store.setCertificateEntry("certificate" + store.size(), each);
            }
            store.store(out, "public".toCharArray());
        }
        return "-Djavax.net.ssl.trustStoreType=JKS -Djavax.net.ssl.trustStore=" + path;
    }

    /** Maven files what it downloads under the mirror's id, and looks offline under `central`. */
    private static String mirror() {
        if (variable("MAVEN_MIRROR_URL").isEmpty()) {
            return "";
        }
        String login = login(variable("MAVEN_MIRROR_USER"), variable("MAVEN_MIRROR_PASSWORD"));
        return "<mirrors><mirror><id>central</id><mirrorOf>*</mirrorOf>"
                + element("url", variable("MAVEN_MIRROR_URL"))
                + "</mirror></mirrors><servers><server><id>central</id>" + login + "</server></servers>";
    }

    /** Empty where there is none. */
    private static Properties proxySettings() {
        Properties found = new Properties();
        String address = variable("HTTPS_PROXY").isEmpty() ? variable("ALL_PROXY") : variable("HTTPS_PROXY");
        if (address.isEmpty()) {
            return found;
        }
        URI proxy = URI.create(address.contains("://") ? address : "http://" + address);
        found.put("proxyHost", proxy.getHost());
        found.put("proxyPort", proxy.getPort() < 0 ? "80" : Integer.toString(proxy.getPort()));
        if (proxy.getUserInfo() != null) {
            String[] login = proxy.getUserInfo().split(":", 2);
            found.put("proxyUser", login[0]);
            found.put("proxyPassword", login.length > 1 ? login[1] : "");
        }
        String direct = variable("NO_PROXY").replace(" ", "").replaceAll("(^|,)\\.?([^,]+)", "$1$2|*.$2");
        found.put("nonProxyHosts", direct.replace(',', '|'));
        return found;
    }

    private static String proxy() {
        Properties proxy = proxySettings();
        if (proxy.isEmpty()) {
            return "";
        }
        return "<proxies><proxy>" + element("host", proxy.getProperty("proxyHost"))
                + element("port", proxy.getProperty("proxyPort"))
                + login(proxy.getProperty("proxyUser", ""), proxy.getProperty("proxyPassword", ""))
                + element("nonProxyHosts", proxy.getProperty("nonProxyHosts")) + "</proxy></proxies>";
    }

    private static Properties gradleProxy() {
        Properties found = new Properties();
        proxySettings().forEach((name, value) -> {
            found.put("systemProp.http." + name, value);
            found.put("systemProp.https." + name, value);
        });
        return found;
    }

    private static String login(String user, String password) {
        return element("username", user) + element("password", password);
    }

    private static String element(String tag, String text) {
        String escaped = text.replace("&", "&amp;").replace("<", "&lt;");
        return text.isEmpty() ? "" : "<" + tag + ">" + escaped + "</" + tag + ">";
    }

    private static String variable(String name) {
        String inLowerCase = System.getenv().getOrDefault(name.toLowerCase(Locale.ROOT), "");
        return System.getenv().getOrDefault(name, inLowerCase);
    }
}
