package rs.nd4j.conformance;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.Socket;

/** Carries requests and outcomes between two JVMs. */
final class Channel implements Closeable {
    private final Socket socket;
    private final ObjectOutputStream output;
    private final ObjectInputStream input;

    Channel(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        output = new ObjectOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        output.flush();
        input = new ObjectInputStream(new BufferedInputStream(socket.getInputStream()));
        input.setObjectInputFilter(ObjectInputFilter.Config.createFilter("rs.nd4j.conformance.*;java.lang.*;!*"));
    }

    void send(Serializable message) throws IOException {
        output.writeObject(message);
        output.reset();
        output.flush();
    }

    <T> T receive(Class<T> type) throws IOException, ClassNotFoundException {
        return type.cast(input.readObject());
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
