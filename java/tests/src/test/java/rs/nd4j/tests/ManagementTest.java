package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.management.Attribute;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import jdk.jfr.FlightRecorder;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.Nd4jRust;

class ManagementTest {
    private static final String NAME = "rs.nd4j:type=Backend";

    @Test
    void theBeanAppearsByItselfAndAgreesWithTheApi() throws Exception {
        ChildJvm.quick().run(UseBean.class);
    }

    @Test
    void eachClassLoaderHasItsOwnBean() throws Exception {
        ChildJvm.quick().run(TwoLoaders.class);
    }

    static final class UseBean {
        private static final long BYTES = 8 << 20;

        public static void main(String[] args) throws Exception {
            Nd4j.ones(3).addi(1);
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            ObjectName bean = new ObjectName(NAME);
            Await.until(() -> server.isRegistered(bean));

            INDArray array = Nd4j.create(DataType.INT8, BYTES);
            assertAbout(BYTES, Nd4jRust.liveBytes(), server.getAttribute(bean, "LiveBytes"));
            assertAbout(0, Nd4jRust.cachedBytes(), server.getAttribute(bean, "CachedBytes"));
            array.close();
            assertAbout(BYTES, Nd4jRust.cachedBytes(), server.getAttribute(bean, "CachedBytes"));
            assertAbout(0, Nd4jRust.liveBytes(), server.getAttribute(bean, "LiveBytes"));
            assertAbout(BYTES, Nd4jRust.peakBytes(), server.getAttribute(bean, "PeakBytes"));

            server.setAttribute(bean, new Attribute("Threads", 7));
            assertEquals(7, Nd4j.getEnvironment().maxThreads());
            Nd4jRust.setThreads(3);
            RuntimeMBeanException refusal = assertThrows(
                    RuntimeMBeanException.class, () -> server.setAttribute(bean, new Attribute("Threads", 0)));
            assertInstanceOf(IllegalArgumentException.class, refusal.getCause());
            assertEquals(3, server.getAttribute(bean, "Threads"));
        }

        /** ND4J holds a few small arrays of its own. */
        private static void assertAbout(long expected, long fromApi, Object fromBean) {
            assertEquals(expected, fromApi, BYTES / 4.0);
            assertEquals(expected, (Long) fromBean, BYTES / 4.0);
        }
    }

    static final class TwoLoaders {
        public static void main(String[] args) throws Exception {
            Nd4jRust.startMonitoring();
            Nd4jRust.startMonitoring();
            Nd4jRust.setThreads(3);
            List<URL> jars = new ArrayList<>();
            for (String entry : ChildJvm.CLASS_PATH.split(File.pathSeparator)) {
                jars.add(Path.of(entry).toUri().toURL());
            }
            try (URLClassLoader loader =
                    new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
                Class<?> other = loader.loadClass(Nd4jRust.class.getName());
                other.getMethod("startMonitoring").invoke(null);
                other.getMethod("setThreads", int.class).invoke(null, 5);

                MBeanServer server = ManagementFactory.getPlatformMBeanServer();
                ObjectName first = new ObjectName(NAME);
                ObjectName second = new ObjectName(NAME + ",copy=2");
                assertEquals(Set.of(first, second), server.queryNames(new ObjectName("rs.nd4j:*"), null));
                assertEquals(3, server.getAttribute(first, "Threads"));
                assertEquals(5, server.getAttribute(second, "Threads"));
            }
            // The closed loader's listener must not stop the recorder from starting.
            assertEquals(List.of(), FlightRecorder.getFlightRecorder().getRecordings());
        }
    }
}
