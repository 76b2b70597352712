import audio from "./data/audio.json" with { type: "json" };
import image from "./data/image.json" with { type: "json" };
import video from "./data/video.json" with { type: "json" };

/** The references that come with the SDK. The build replaces this file with a packed copy. */
export const BUNDLED: readonly unknown[] = [...image, ...video, ...audio];
