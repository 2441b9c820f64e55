import cleave.*;
import java.io.File;
import java.nio.ByteBuffer;

/** What the Java fragments of the docs take as given, with as much of Android as they name. */
abstract class Context {
    Cleave cleave;
    Node node;
    Group group;
    Kernel kernel;
    Task task;
    Image picture;
    Buffer pixels, luma, chroma, rgba;
    int width, height;
    Bitmap bitmap;
    Frame frame, previous;

    abstract void show(Image shown, CleaveException failure);
    abstract File getCodeCacheDir();
    abstract void runOnUiThread(Runnable action);

    interface Log {
        static int i(String tag, String message) { return 0; }
    }

    interface Bitmap {
        void copyPixelsToBuffer(java.nio.Buffer to);
        void copyPixelsFromBuffer(java.nio.Buffer from);
    }

    interface Frame {
        Plane[] getPlanes();
        void close();
    }

    interface Plane {
        ByteBuffer getBuffer();
        int getPixelStride();
        int getRowStride();
    }

    interface android { interface os { interface Build { String MODEL = ""; } } }
}
