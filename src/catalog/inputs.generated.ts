// Generated from data/*.json by `npm run generate`. Do not edit.

/** A link that the service can fetch, a data URL, or a file that the SDK uploads first. */
export type MediaInput = string | URL | Blob | Uint8Array | ArrayBuffer;

/** The input of every bundled model, by id. */
export interface ModelInputs {
  /** Seedream 4.0: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-4.0-image-generate */
  "doubao-seedream-4.0": DoubaoSeedream40Input;
  /** Seedream 4.5: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-4.5-image-generate */
  "doubao-seedream-4.5": DoubaoSeedream45Input;
  /** Seedream 5.0: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-5.0-flash-image-generate */
  "doubao-seedream-5.0-flash": DoubaoSeedream50FlashInput;
  /** Seedream 5.0: layer-split. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-5.0-flash-layerize-image-generate */
  "doubao-seedream-5.0-flash-layerize": DoubaoSeedream50FlashLayerizeInput;
  /** Seedream 5.0: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-5.0-lite-image-generate */
  "doubao-seedream-5.0-lite": DoubaoSeedream50LiteInput;
  /** Seedream 5.0: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-5.0-pro-image-generate */
  "doubao-seedream-5.0-pro": DoubaoSeedream50ProInput;
  /** Seedream 5.0: layer-split. https://evolink.ai/docs/en/api-manual/image-series/seedream/seedream-5.0-pro-layerize-image-generate */
  "doubao-seedream-5.0-pro-layerize": DoubaoSeedream50ProLayerizeInput;
  /** Seedream 5.5: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/seedream-5.5/seedream-5.5-image-generate */
  "doubao-seedream-5.5": DoubaoSeedream55Input;
  /** Seedream 5.5: layer-split. https://evolink.ai/docs/en/api-manual/image-series/seedream-5.5/seedream-5.5-layerize-image-generate */
  "doubao-seedream-5.5-layerize": DoubaoSeedream55LayerizeInput;
  /** Nano Banana Pro: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-pro-image-generate */
  "gemini-3-pro-image-preview": Gemini3ProImagePreviewInput;
  /** Nano Banana 2: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-2-image-generate */
  "gemini-3.1-flash-image-preview": Gemini31FlashImagePreviewInput;
  /** Nano Banana 2 Lite: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-2-lite-image-generate */
  "gemini-3.1-flash-lite-image": Gemini31FlashLiteImageInput;
  /** Nano Banana 2.1: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-2.1/nanobanana-2.1-image-generate */
  "gemini-nano-banana-2.1": GeminiNanoBanana21Input;
  /** GPT Image 1.5: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-1.5/gpt-image-1.5-image-generation */
  "gpt-image-1.5": GptImage15Input;
  /** GPT Image 2: text-to-image, image-to-image, image-edit, inpaint. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-2/gpt-image-2-image-generation */
  "gpt-image-2": GptImage2Input;
  /** GPT Image 2: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-2/gpt-image-2-beta-image-generation */
  "gpt-image-2-beta": GptImage2BetaInput;
  /** GPT Image 2.5: text-to-image, image-to-image, image-edit, inpaint. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-2.5/gpt-image-2.5-image-generation */
  "gpt-image-2.5-flare": GptImage25FlareInput;
  /** GPT Image 2.5: text-to-image, image-to-image, image-edit, inpaint. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-2.5/gpt-image-2.5-image-generation */
  "gpt-image-2.5-sunburst": GptImage25SunburstInput;
  /** GPT Image 2.6: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-2.6/gpt-image-2.6-image-generation */
  "gpt-image-2.6-flare": GptImage26FlareInput;
  /** GPT Image 2.6: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/gpt-image-2.6/gpt-image-2.6-image-generation */
  "gpt-image-2.6-sunburst": GptImage26SunburstInput;
  /** Grok Imagine Image 2.0: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/grok/grok-imagine-image-2.0-image-generate */
  "grok-imagine-image-2.0": GrokImagineImage20Input;
  /** Krea 2: text-to-image. https://evolink.ai/docs/en/api-manual/image-series/krea/krea-2-turbo-image-generate */
  "krea-2-turbo": Krea2TurboInput;
  /** MiniMax H3 Image: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/minimax-h3-image/minimax-h3-image-image-generation */
  "minimax-h3-image": MinimaxH3ImageInput;
  /** MiniMax H3 Image: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/minimax-h3-image/minimax-h3-image-image-generation */
  "minimax-h3-image-highspeed": MinimaxH3ImageHighspeedInput;
  /** Midjourney V7: text-to-image, image-to-image. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-image-generate */
  "mj-v7": MjV7Input;
  /** Midjourney V7: image-edit. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-edit */
  "mj-v7-edit": MjV7EditInput;
  /** Midjourney V7: enhance. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-enhance */
  "mj-v7-enhance": MjV7EnhanceInput;
  /** Midjourney V7: inpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-inpaint */
  "mj-v7-inpaint": MjV7InpaintInput;
  /** Midjourney V7: outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-outpaint */
  "mj-v7-outpaint": MjV7OutpaintInput;
  /** Midjourney V7: pan, outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-pan */
  "mj-v7-pan": MjV7PanInput;
  /** Midjourney V7: remix. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-remix */
  "mj-v7-remix": MjV7RemixInput;
  /** Midjourney V7: remove-background. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-remove-bg */
  "mj-v7-remove-bg": MjV7RemoveBgInput;
  /** Midjourney V7: retexture. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-retexture */
  "mj-v7-retexture": MjV7RetextureInput;
  /** Midjourney V7: image-edit, inpaint, outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-upload-paint */
  "mj-v7-upload-paint": MjV7UploadPaintInput;
  /** Midjourney V7: upscale. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-upscale */
  "mj-v7-upscale": MjV7UpscaleInput;
  /** Midjourney V7: variation. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v7-variation */
  "mj-v7-variation": MjV7VariationInput;
  /** Midjourney V8.1: text-to-image, image-to-image. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-image-generate */
  "mj-v8.1": MjV81Input;
  /** Midjourney V8.1: image-edit, inpaint, outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-edit */
  "mj-v8.1-edit": MjV81EditInput;
  /** Midjourney V8.1: remix. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-remix */
  "mj-v8.1-remix": MjV81RemixInput;
  /** Midjourney V8.1: remove-background. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-remove-bg */
  "mj-v8.1-remove-bg": MjV81RemoveBgInput;
  /** Midjourney V8.1: retexture, image-edit. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-retexture */
  "mj-v8.1-retexture": MjV81RetextureInput;
  /** Midjourney V8.1: image-edit, inpaint, outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-upload-paint */
  "mj-v8.1-upload-paint": MjV81UploadPaintInput;
  /** Midjourney V8.1: variation. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-1-variation */
  "mj-v8.1-variation": MjV81VariationInput;
  /** Midjourney V8.2: text-to-image, image-to-image. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-image-generate */
  "mj-v8.2": MjV82Input;
  /** Midjourney V8.2: image-edit, inpaint, outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-edit */
  "mj-v8.2-edit": MjV82EditInput;
  /** Midjourney V8.2: remix. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-remix */
  "mj-v8.2-remix": MjV82RemixInput;
  /** Midjourney V8.2: remove-background. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-remove-bg */
  "mj-v8.2-remove-bg": MjV82RemoveBgInput;
  /** Midjourney V8.2: retexture, image-edit. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-retexture */
  "mj-v8.2-retexture": MjV82RetextureInput;
  /** Midjourney V8.2: image-edit, inpaint, outpaint. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-upload-paint */
  "mj-v8.2-upload-paint": MjV82UploadPaintInput;
  /** Midjourney V8.2: variation. https://evolink.ai/docs/en/api-manual/image-series/midjourney/mj-v8-2-variation */
  "mj-v8.2-variation": MjV82VariationInput;
  /** Nano Banana 2: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-2-beta-image-generate */
  "nano-banana-2-beta": NanoBanana2BetaInput;
  /** Nano Banana 2 Lite: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-2-lite-beta-image-generate */
  "nano-banana-2-lite-beta": NanoBanana2LiteBetaInput;
  /** Nano Banana: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-image-generate */
  "nano-banana-beta": NanoBananaBetaInput;
  /** Nano Banana Pro: text-to-image, image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/nanobanana/nanobanana-pro-beta-image-generate */
  "nano-banana-pro-beta": NanoBananaProBetaInput;
  /** Qwen Image 3.0: text-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/qwen/qwen-image-3.0 */
  "qwen-image-3.0": QwenImage30Input;
  /** Qwen Image 3.0: text-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/qwen/qwen-image-3.0-pro */
  "qwen-image-3.0-pro": QwenImage30ProInput;
  /** Qwen Image Edit: image-edit. https://evolink.ai/docs/en/api-manual/image-series/qwen/qwen-image-edit */
  "qwen-image-edit": QwenImageEditInput;
  /** Qwen Image Edit: image-edit. https://evolink.ai/docs/en/api-manual/image-series/qwen/qwen-image-edit-plus */
  "qwen-image-edit-plus": QwenImageEditPlusInput;
  /** Wan 2.5: image-to-image, image-edit. https://evolink.ai/docs/en/api-manual/image-series/wan2.5/wan2.5-image-to-image */
  "wan2.5-image-to-image": Wan25ImageToImageInput;
  /** Wan 2.5: text-to-image. https://evolink.ai/docs/en/api-manual/image-series/wan2.5/wan2.5-text-to-image */
  "wan2.5-text-to-image": Wan25TextToImageInput;
  /** Z-Image Turbo: text-to-image. https://evolink.ai/docs/en/api-manual/image-series/z-image-turbo/z-image-turbo-image-generate */
  "z-image-turbo": ZImageTurboInput;
  /** Seedance 1.0: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance1.0/seedance-1.0-pro-fast-video-generate */
  "doubao-seedance-1.0-pro-fast": DoubaoSeedance10ProFastInput;
  /** Gemini Omni 1.1 Flash: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.1-flash/gemini-omni-1.1-flash-image-to-video */
  "gemini-omni-1.1-flash-image-to-video": GeminiOmni11FlashImageToVideoInput;
  /** Gemini Omni 1.1 Flash: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.1-flash/gemini-omni-1.1-flash-reference-to-video */
  "gemini-omni-1.1-flash-reference-to-video": GeminiOmni11FlashReferenceToVideoInput;
  /** Gemini Omni 1.1 Flash: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.1-flash/gemini-omni-1.1-flash-text-to-video */
  "gemini-omni-1.1-flash-text-to-video": GeminiOmni11FlashTextToVideoInput;
  /** Gemini Omni 1.1 Flash: video-edit. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.1-flash/gemini-omni-1.1-flash-video-edit */
  "gemini-omni-1.1-flash-video-edit": GeminiOmni11FlashVideoEditInput;
  /** Gemini Omni 1.1 Flash: video-extend. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.1-flash/gemini-omni-1.1-flash-video-extend */
  "gemini-omni-1.1-flash-video-extend": GeminiOmni11FlashVideoExtendInput;
  /** Gemini Omni 1.2 Flash: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.2-flash/gemini-omni-1.2-flash-image-to-video */
  "gemini-omni-1.2-flash-image-to-video": GeminiOmni12FlashImageToVideoInput;
  /** Gemini Omni 1.2 Flash: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.2-flash/gemini-omni-1.2-flash-reference-to-video */
  "gemini-omni-1.2-flash-reference-to-video": GeminiOmni12FlashReferenceToVideoInput;
  /** Gemini Omni 1.2 Flash: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.2-flash/gemini-omni-1.2-flash-text-to-video */
  "gemini-omni-1.2-flash-text-to-video": GeminiOmni12FlashTextToVideoInput;
  /** Gemini Omni 1.2 Flash: video-edit. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.2-flash/gemini-omni-1.2-flash-video-edit */
  "gemini-omni-1.2-flash-video-edit": GeminiOmni12FlashVideoEditInput;
  /** Gemini Omni 1.2 Flash: video-extend. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.2-flash/gemini-omni-1.2-flash-video-extend */
  "gemini-omni-1.2-flash-video-extend": GeminiOmni12FlashVideoExtendInput;
  /** Gemini Omni 1.2 Flash: upscale. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-1.2-flash/gemini-omni-1.2-flash-video-upscale */
  "gemini-omni-1.2-flash-video-upscale": GeminiOmni12FlashVideoUpscaleInput;
  /** Gemini Omni Flash 1.0: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-flash-1.0/gemini-omni-flash-image-to-video */
  "gemini-omni-flash-image-to-video": GeminiOmniFlashImageToVideoInput;
  /** Gemini Omni Flash 1.0: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-flash-1.0/gemini-omni-flash-reference-to-video */
  "gemini-omni-flash-reference-to-video": GeminiOmniFlashReferenceToVideoInput;
  /** Gemini Omni Flash 1.0: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-flash-1.0/gemini-omni-flash-text-to-video */
  "gemini-omni-flash-text-to-video": GeminiOmniFlashTextToVideoInput;
  /** Gemini Omni Flash 1.0: video-edit. https://evolink.ai/docs/en/api-manual/video-series/gemini-omni-flash-1.0/gemini-omni-flash-video-edit */
  "gemini-omni-flash-video-edit": GeminiOmniFlashVideoEditInput;
  /** Grok Imagine Video Beta: image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-image-to-video */
  "grok-imagine-image-to-video-beta": GrokImagineImageToVideoBetaInput;
  /** Grok Imagine Video Beta: image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-image-to-video */
  "grok-imagine-image-to-video": GrokImagineImageToVideoBetaInput;
  /** Grok Imagine Video Beta: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-text-to-video */
  "grok-imagine-text-to-video-beta": GrokImagineTextToVideoBetaInput;
  /** Grok Imagine Video Beta: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-text-to-video */
  "grok-imagine-text-to-video": GrokImagineTextToVideoBetaInput;
  /** Grok Imagine Video 1.0: image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-video-1.0-i2v */
  "grok-imagine-video-1.0-i2v": GrokImagineVideo10I2vInput;
  /** Grok Imagine Video 1.0: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-video-1.0-t2v */
  "grok-imagine-video-1.0-t2v": GrokImagineVideo10T2vInput;
  /** Grok Imagine Video 1.5 Lite: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-video-1.5-lite */
  "grok-imagine-video-1.5-lite": GrokImagineVideo15LiteInput;
  /** Grok Imagine Video 1.5: text-to-video, image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/grok/grok-imagine-video-1.5-preview */
  "grok-imagine-video-1.5-preview": GrokImagineVideo15PreviewInput;
  /** HappyHorse 1.0: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.0/happyhorse-1.0-image-to-video */
  "happyhorse-1.0-image-to-video": Happyhorse10ImageToVideoInput;
  /** HappyHorse 1.0: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.0/happyhorse-1.0-reference-to-video */
  "happyhorse-1.0-reference-to-video": Happyhorse10ReferenceToVideoInput;
  /** HappyHorse 1.0: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.0/happyhorse-1.0-text-to-video */
  "happyhorse-1.0-text-to-video": Happyhorse10TextToVideoInput;
  /** HappyHorse 1.0: video-edit. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.0/happyhorse-1.0-video-edit */
  "happyhorse-1.0-video-edit": Happyhorse10VideoEditInput;
  /** HappyHorse 1.1: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.1/happyhorse-1.1-image-to-video */
  "happyhorse-1.1-image-to-video": Happyhorse11ImageToVideoInput;
  /** HappyHorse 1.1: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.1/happyhorse-1.1-reference-to-video */
  "happyhorse-1.1-reference-to-video": Happyhorse11ReferenceToVideoInput;
  /** HappyHorse 1.1: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/happyhorse1.1/happyhorse-1.1-text-to-video */
  "happyhorse-1.1-text-to-video": Happyhorse11TextToVideoInput;
  /** Kling Elements: element-create. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-custom-element */
  "kling-custom-element": KlingCustomElementInput;
  /** Kling O1: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o1-image-to-video */
  "kling-o1-image-to-video": KlingO1ImageToVideoInput;
  /** Kling O1: video-edit. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o1-video-edit */
  "kling-o1-video-edit": KlingO1VideoEditInput;
  /** Kling O1: video-edit. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o1-video-edit-fast */
  "kling-o1-video-edit-fast": KlingO1VideoEditFastInput;
  /** Kling O3: image-to-video, first-last-frame, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o3-image-to-video */
  "kling-o3-image-to-video": KlingO3ImageToVideoInput;
  /** Kling O3: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o3-reference-to-video */
  "kling-o3-reference-to-video": KlingO3ReferenceToVideoInput;
  /** Kling O3: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o3-text-to-video */
  "kling-o3-text-to-video": KlingO3TextToVideoInput;
  /** Kling O3: video-edit. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-o3-video-edit */
  "kling-o3-video-edit": KlingO3VideoEditInput;
  /** Kling 2.6: motion-control. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v2.6-motion-control */
  "kling-v2.6-motion-control": KlingV26MotionControlInput;
  /** Kling 3.0: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v3-image-to-video */
  "kling-v3-image-to-video": KlingV3ImageToVideoInput;
  /** Kling 3.0: motion-control. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v3-motion-control */
  "kling-v3-motion-control": KlingV3MotionControlInput;
  /** Kling 3.0: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v3-text-to-video */
  "kling-v3-text-to-video": KlingV3TextToVideoInput;
  /** Kling 3.0 Turbo: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v3-turbo-image-to-video */
  "kling-v3-turbo-image-to-video": KlingV3TurboImageToVideoInput;
  /** Kling 3.0 Turbo: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v3-turbo-text-to-video */
  "kling-v3-turbo-text-to-video": KlingV3TurboTextToVideoInput;
  /** Kling V4 Flash: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-flash-image-to-video */
  "kling-v4-flash-image-to-video": KlingV4FlashImageToVideoInput;
  /** Kling V4 Flash: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-flash-reference-to-video */
  "kling-v4-flash-reference-to-video": KlingV4FlashReferenceToVideoInput;
  /** Kling V4 Flash: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-flash-text-to-video */
  "kling-v4-flash-text-to-video": KlingV4FlashTextToVideoInput;
  /** Kling V4 Flash: video-edit. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-flash-video-edit */
  "kling-v4-flash-video-edit": KlingV4FlashVideoEditInput;
  /** Kling V4: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-image-to-video */
  "kling-v4-image-to-video": KlingV4ImageToVideoInput;
  /** Kling V4: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-reference-to-video */
  "kling-v4-reference-to-video": KlingV4ReferenceToVideoInput;
  /** Kling V4: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-text-to-video */
  "kling-v4-text-to-video": KlingV4TextToVideoInput;
  /** Kling V4: video-edit. https://evolink.ai/docs/en/api-manual/video-series/kling/kling-v4-video-edit */
  "kling-v4-video-edit": KlingV4VideoEditInput;
  /** MiniMax H3: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3/minimax-h3-image-to-video */
  "minimax-h3-image-to-video": MinimaxH3ImageToVideoInput;
  /** MiniMax H3 Max: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3-max/minimax-h3-max-image-to-video */
  "minimax-h3-max-image-to-video": MinimaxH3MaxImageToVideoInput;
  /** MiniMax H3 Max: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3-max/minimax-h3-max-reference-to-video */
  "minimax-h3-max-reference-to-video": MinimaxH3MaxReferenceToVideoInput;
  /** MiniMax H3 Max: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3-max/minimax-h3-max-text-to-video */
  "minimax-h3-max-text-to-video": MinimaxH3MaxTextToVideoInput;
  /** MiniMax H3 Max Turbo: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3-max-turbo/minimax-h3-max-turbo-image-to-video */
  "minimax-h3-max-turbo-image-to-video": MinimaxH3MaxTurboImageToVideoInput;
  /** MiniMax H3 Max Turbo: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3-max-turbo/minimax-h3-max-turbo-text-to-video */
  "minimax-h3-max-turbo-text-to-video": MinimaxH3MaxTurboTextToVideoInput;
  /** MiniMax H3: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3/minimax-h3-reference-to-video */
  "minimax-h3-reference-to-video": MinimaxH3ReferenceToVideoInput;
  /** MiniMax H3: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/minimax/minimax-h3/h3/minimax-h3-text-to-video */
  "minimax-h3-text-to-video": MinimaxH3TextToVideoInput;
  /** Hailuo 02: text-to-video, image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/hailuo/hailuo-02-video-generate */
  "MiniMax-Hailuo-02": MiniMaxHailuo02Input;
  /** Hailuo 2.3: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/hailuo/hailuo-2-3-video-generate */
  "MiniMax-Hailuo-2.3": MiniMaxHailuo23Input;
  /** Hailuo 2.3: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/hailuo/hailuo-2-3-fast-video-generate */
  "MiniMax-Hailuo-2.3-Fast": MiniMaxHailuo23FastInput;
  /** OmniHuman 1.5: digital-human, lip-sync, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/omnihuman/omnihuman-1.5-video-generate */
  "omnihuman-1.5": Omnihuman15Input;
  /** Seedance 1.5: text-to-video, image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/seedance1.5/seedance-1.5-pro-video-generate */
  "seedance-1.5-pro": Seedance15ProInput;
  /** Seedance 2.0 Fast: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-fast-image-to-video */
  "seedance-2.0-fast-image-to-video": Seedance20FastImageToVideoInput;
  /** Seedance 2.0 Fast: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-fast-reference-to-video */
  "seedance-2.0-fast-reference-to-video": Seedance20FastReferenceToVideoInput;
  /** Seedance 2.0 Fast: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-fast-text-to-video */
  "seedance-2.0-fast-text-to-video": Seedance20FastTextToVideoInput;
  /** Seedance 2.0: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-image-to-video */
  "seedance-2.0-image-to-video": Seedance20ImageToVideoInput;
  /** Seedance 2.0 Mini: image-to-video, first-last-frame. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-mini-image-to-video */
  "seedance-2.0-mini-image-to-video": Seedance20MiniImageToVideoInput;
  /** Seedance 2.0 Mini: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-mini-reference-to-video */
  "seedance-2.0-mini-reference-to-video": Seedance20MiniReferenceToVideoInput;
  /** Seedance 2.0 Mini: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-mini-text-to-video */
  "seedance-2.0-mini-text-to-video": Seedance20MiniTextToVideoInput;
  /** Seedance 2.0: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-reference-to-video */
  "seedance-2.0-reference-to-video": Seedance20ReferenceToVideoInput;
  /** Seedance 2.0: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance2.0/seedance-2.0-text-to-video */
  "seedance-2.0-text-to-video": Seedance20TextToVideoInput;
  /** Seedance 2.5: draft-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5/seedance-2.5-draft-to-video */
  "seedance-2.5-draft-to-video": Seedance25DraftToVideoInput;
  /** Seedance 2.5 Flash: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5-flash/seedance-2.5-flash-image-to-video */
  "seedance-2.5-flash-image-to-video": Seedance25FlashImageToVideoInput;
  /** Seedance 2.5 Flash: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5-flash/seedance-2.5-flash-reference-to-video */
  "seedance-2.5-flash-reference-to-video": Seedance25FlashReferenceToVideoInput;
  /** Seedance 2.5 Flash: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5-flash/seedance-2.5-flash-text-to-video */
  "seedance-2.5-flash-text-to-video": Seedance25FlashTextToVideoInput;
  /** Seedance 2.5 Flash: video-edit. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5-flash/seedance-2.5-flash-video-edit */
  "seedance-2.5-flash-video-edit": Seedance25FlashVideoEditInput;
  /** Seedance 2.5 Flash: video-extend. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5-flash/seedance-2.5-flash-video-extend */
  "seedance-2.5-flash-video-extend": Seedance25FlashVideoExtendInput;
  /** Seedance 2.5: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5/seedance-2.5-image-to-video */
  "seedance-2.5-image-to-video": Seedance25ImageToVideoInput;
  /** Seedance 2.5: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5/seedance-2.5-reference-to-video */
  "seedance-2.5-reference-to-video": Seedance25ReferenceToVideoInput;
  /** Seedance 2.5: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5/seedance-2.5-text-to-video */
  "seedance-2.5-text-to-video": Seedance25TextToVideoInput;
  /** Seedance 2.5: video-edit. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5/seedance-2.5-video-edit */
  "seedance-2.5-video-edit": Seedance25VideoEditInput;
  /** Seedance 2.5: video-extend. https://evolink.ai/docs/en/api-manual/video-series/seedance/seedance-2.5/seedance-2.5-video-extend */
  "seedance-2.5-video-extend": Seedance25VideoExtendInput;
  /** Sora 2: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/sora2/sora-2-preview-video-generate */
  "sora-2-preview": Sora2PreviewInput;
  /** Sora 2 Pro: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/sora2pro/sora-2-pro-preview-video-generate */
  "sora-2-pro-preview": Sora2ProPreviewInput;
  /** Tencent Video Upscale: upscale. https://evolink.ai/docs/en/api-manual/video-series/tencent/tencent-video-upscale */
  "tencent-video-upscale": TencentVideoUpscaleInput;
  /** Topaz Video Upscale: upscale. https://evolink.ai/docs/en/api-manual/video-series/topaz/topaz-video-upscale */
  "topaz-video-upscale": TopazVideoUpscaleInput;
  /** Veo 3.1: text-to-video, image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo-3.1-fast-generate-preview-generate */
  "veo-3.1-fast-generate-preview": Veo31FastGeneratePreviewInput;
  /** Veo 3.1: text-to-video, image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo-3.1-generate-preview-generate */
  "veo-3.1-generate-preview": Veo31GeneratePreviewInput;
  /** Veo 3.1: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo-3.1-lite-generate-preview-generate */
  "veo-3.1-lite-generate-preview": Veo31LiteGeneratePreviewInput;
  /** Veo 3.1: text-to-video, image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo3.1-fast-video-generate */
  "veo3.1-fast-beta": Veo31FastBetaInput;
  /** Veo 3.1: text-to-video, image-to-video, reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo3.1-fast-video-generate */
  "veo3.1-fast": Veo31FastBetaInput;
  /** Veo 3.1: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo3.1-pro-video-generate */
  "veo3.1-pro-beta": Veo31ProBetaInput;
  /** Veo 3.1: text-to-video, image-to-video. https://evolink.ai/docs/en/api-manual/video-series/veo3.1/veo3.1-pro-video-generate */
  "veo3.1-pro": Veo31ProBetaInput;
  /** VideoRetalk: lip-sync. https://evolink.ai/docs/en/api-manual/video-series/videoretalk/videoretalk-video-generate */
  "videoretalk": VideoretalkInput;
  /** Wan 2.5: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.5/wan2.5-image-to-video */
  "wan2.5-image-to-video": Wan25ImageToVideoInput;
  /** Wan 2.5: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.5/wan2.5-text-to-video */
  "wan2.5-text-to-video": Wan25TextToVideoInput;
  /** Wan 2.6: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.6/wan2.6-image-to-video */
  "wan2.6-image-to-video": Wan26ImageToVideoInput;
  /** Wan 2.6: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.6/wan2.6-image-to-video-flash */
  "wan2.6-image-to-video-flash": Wan26ImageToVideoFlashInput;
  /** Wan 2.6: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.6/wan2.6-reference-video */
  "wan2.6-reference-video": Wan26ReferenceVideoInput;
  /** Wan 2.6: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.6/wan2.6-reference-video-flash */
  "wan2.6-reference-video-flash": Wan26ReferenceVideoFlashInput;
  /** Wan 2.6: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.6/wan2.6-text-to-video */
  "wan2.6-text-to-video": Wan26TextToVideoInput;
  /** Wan 2.7: image-to-video, video-extend. https://evolink.ai/docs/en/api-manual/video-series/wan2.7/wan2.7-image-to-video */
  "wan2.7-image-to-video": Wan27ImageToVideoInput;
  /** Wan 2.7: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.7/wan2.7-reference-video */
  "wan2.7-reference-video": Wan27ReferenceVideoInput;
  /** Wan 2.7: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan2.7/wan2.7-text-to-video */
  "wan2.7-text-to-video": Wan27TextToVideoInput;
  /** Wan 2.7: video-edit. https://evolink.ai/docs/en/api-manual/video-series/wan2.7/wan2.7-video-edit */
  "wan2.7-video-edit": Wan27VideoEditInput;
  /** Wan 3.0: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan3.0/wan3.0-image-to-video */
  "wan3.0-image-to-video": Wan30ImageToVideoInput;
  /** Wan 3.0 Prime: image-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan3.0/wan3.0-prime-image-to-video */
  "wan3.0-prime-image-to-video": Wan30PrimeImageToVideoInput;
  /** Wan 3.0 Prime: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan3.0/wan3.0-prime-reference-video */
  "wan3.0-prime-reference-video": Wan30PrimeReferenceVideoInput;
  /** Wan 3.0 Prime: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan3.0/wan3.0-prime-text-to-video */
  "wan3.0-prime-text-to-video": Wan30PrimeTextToVideoInput;
  /** Wan 3.0: reference-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan3.0/wan3.0-reference-video */
  "wan3.0-reference-video": Wan30ReferenceVideoInput;
  /** Wan 3.0: text-to-video. https://evolink.ai/docs/en/api-manual/video-series/wan3.0/wan3.0-text-to-video */
  "wan3.0-text-to-video": Wan30TextToVideoInput;
  /** Seed-Audio 1.0: text-to-audio, text-to-speech, voice-clone, image-to-audio. https://evolink.ai/docs/en/api-manual/audio-series/doubao-seed-audio/doubao-seed-audio-1-0 */
  "doubao-seed-audio-1-0": DoubaoSeedAudio10Input;
  /** Qwen Audio 3.1 TTS: text-to-speech. https://evolink.ai/docs/en/api-manual/audio-series/qwen-audio-tts/qwen-audio-3.1-tts-flash */
  "qwen-audio-3.1-tts-flash": QwenAudio31TtsFlashInput;
  /** Qwen TTS: voice-design. https://evolink.ai/docs/en/api-manual/audio-series/qwen-tts/qwen-voice-design */
  "qwen-voice-design": QwenVoiceDesignInput;
  /** Qwen TTS: text-to-speech. https://evolink.ai/docs/en/api-manual/audio-series/qwen-tts/qwen3-tts-vd */
  "qwen3-tts-vd": Qwen3TtsVdInput;
  /** Suno: persona-creation. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-persona-creation */
  "suno-persona": SunoPersonaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4-beta": SunoV4BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4": SunoV4BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4.5-beta": SunoV45BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4.5": SunoV45BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4.5all-beta": SunoV45allBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4.5all": SunoV45allBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4.5plus-beta": SunoV45plusBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v4.5plus": SunoV45plusBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v5-beta": SunoV5BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v5": SunoV5BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v5.5-beta": SunoV55BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v5.5": SunoV55BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v6-beta": SunoV6BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v6": SunoV6BetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v6-mini-beta": SunoV6MiniBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v6-mini": SunoV6MiniBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v6-wild-beta": SunoV6WildBetaInput;
  /** Suno: music. https://evolink.ai/docs/en/api-manual/audio-series/suno/suno-music-generation */
  "suno-v6-wild": SunoV6WildBetaInput;
  /** Qwen Audio 3.1 TTS: voice-clone, voice-design. https://evolink.ai/docs/en/api-manual/audio-series/qwen-audio-tts/voice-enrollment */
  "voice-enrollment": VoiceEnrollmentInput;
}

/** The input of doubao-seedream-4.0. @inline */
type DoubaoSeedream40Input = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Output cap; inputs plus outputs stay within 15. 1 to 15. */
  n?: number;
  /** Ratio, or WxH totalling 921600-16777216 pixels, aspect 1/16-16. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier for ratio sizes. Default: `"2K"`. */
  quality?: "1K" | "2K" | "4K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard" | "fast";
  /** Image urls. At most 14 items. Formats jpeg/jpg/png/webp/bmp/tiff/gif, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of doubao-seedream-4.5. @inline */
type DoubaoSeedream45Input = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Output cap; inputs plus outputs stay within 15. 1 to 15. */
  n?: number;
  /** Ratio, or WxH totalling 3686400-16777216 pixels, aspect 1/16-16. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier for ratio sizes. Default: `"2K"`. */
  quality?: "2K" | "4K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard";
  /** Image urls. At most 14 items. Formats jpeg/jpg/png/webp/bmp/tiff/gif, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of doubao-seedream-5.0-flash. @inline */
type DoubaoSeedream50FlashInput = {
  /** At most 4000 tokens. */
  prompt: string;
  /** Ratio, or WxH totalling 921600-4624220 pixels, aspect 1/16-16. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier for ratio sizes. Default: `"1K"`. */
  quality?: "1K" | "1.5K" | "2K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard";
  /** Image urls. At most 10 items. Formats jpeg/jpg/png/webp/bmp/tiff/gif/heic/heif, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Becomes png when background is transparent. Default: `"jpeg"`. */
  output_format?: "png" | "jpeg";
  /** Watermark. Default: `false`. */
  watermark?: boolean;
  /** Transparent keeps input alpha; no background removal. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
};

/** The input of doubao-seedream-5.0-flash-layerize. @inline */
type DoubaoSeedream50FlashLayerizeInput = {
  /** Picture to split into layers; 262144 pixels minimum. 1 to 1 items. Formats png/jpeg/jpg, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Elements to extract; \<bbox\> coordinates allowed; omit for all. */
  prompt?: string;
  /** Resolution tier; auto tracks the input. Default: `"auto"`. */
  quality?: "auto" | "1K" | "1.5K" | "2K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard";
  /** Base image only; layers are always png. Default: `"jpeg"`. */
  output_format?: "jpeg" | "png";
};

/** The input of doubao-seedream-5.0-lite. @inline */
type DoubaoSeedream50LiteInput = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Output cap; inputs plus outputs stay within 15. 1 to 15. */
  n?: number;
  /** Ratio, or WxH totalling 3686400-16777216 pixels, aspect 1/16-16. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier for ratio sizes. Default: `"2K"`. */
  quality?: "2K" | "3K" | "4K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard";
  /** Image urls. At most 14 items. Formats jpeg/jpg/png/webp/bmp/tiff/gif, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Output format. Default: `"jpeg"`. */
    output_format?: "png" | "jpeg";
    /** Web search; costs extra when used. */
    tools?: ReadonlyArray<{
      /** Type. */
      type: "web_search";
    }>;
  };
};

/** The input of doubao-seedream-5.0-pro. @inline */
type DoubaoSeedream50ProInput = {
  /** At most 4000 tokens. */
  prompt: string;
  /** Ratio, or WxH totalling 921600-4624220 pixels, aspect 1/16-16. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier for ratio sizes. Default: `"1K"`. */
  quality?: "1K" | "1.5K" | "2K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard" | "fast";
  /** Image urls. At most 10 items. Formats jpeg/jpg/png/webp/bmp/tiff/gif/heic/heif, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Becomes png when background is transparent. Default: `"jpeg"`. */
  output_format?: "png" | "jpeg";
  /** Watermark. Default: `false`. */
  watermark?: boolean;
  /** Transparent keeps input alpha; no background removal. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
};

/** The input of doubao-seedream-5.0-pro-layerize. @inline */
type DoubaoSeedream50ProLayerizeInput = {
  /** Picture to split into layers; 262144 pixels minimum. 1 to 1 items. Formats png/jpeg/jpg, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Elements to extract; \<bbox\> coordinates allowed; omit for all. */
  prompt?: string;
  /** Resolution tier; auto tracks the input. Default: `"auto"`. */
  quality?: "auto" | "1K" | "1.5K" | "2K";
  /** Prompt rewriting mode. Default: `"standard"`. */
  prompt_priority?: "standard" | "fast";
  /** Base image only; layers are always png. Default: `"jpeg"`. */
  output_format?: "jpeg" | "png";
};

/** The input of doubao-seedream-5.5. @inline */
type DoubaoSeedream55Input = {
  /** At most 4000 tokens. */
  prompt: string;
  /** Ratio, or WxH totalling 921600-4624220 pixels, aspect 1/16-16. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier for auto and ratio sizes. Default: `"1K"`. */
  quality?: "1K" | "1.5K" | "2K";
  /** Prompt rewriting mode; no fast mode here. Default: `"standard"`. */
  prompt_priority?: "standard";
  /** Reference pictures, billed. At most 10 items. Formats jpeg/jpg/png/webp/bmp/tiff/gif/heic/heif, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Output format. Default: `"png"`. */
  output_format?: "png" | "jpeg";
  /** Watermark. Default: `false`. */
  watermark?: boolean;
  /** Transparent gives alpha, even with no input picture. Default: `"auto"`. */
  background?: "auto" | "transparent" | "opaque";
};

/** The input of doubao-seedream-5.5-layerize. @inline */
type DoubaoSeedream55LayerizeInput = {
  /** Picture to split into layers, billed; 262144 pixels minimum. 1 to 1 items. Formats png/jpeg/jpg, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Elements to extract; \<bbox\> coordinates allowed; omit for all. */
  prompt?: string;
  /** Ceiling on outputs, base included; all held, only real ones charged. 2 to 100. Default: `30`. */
  n?: number;
  /** Resolution tier; auto tracks the input. Default: `"auto"`. */
  quality?: "auto" | "1K" | "1.5K" | "2K";
  /** Prompt rewriting mode; no fast mode here. Default: `"standard"`. */
  prompt_priority?: "standard";
  /** Affects the base picture; layers stay png. Default: `"png"`. */
  output_format?: "png" | "jpeg";
  /** Model params. */
  model_params?: {
    /** OCR: wording, font and colour of lettering. Default: `false`. */
    text_recognition?: boolean;
  };
};

/** The input of gemini-3-pro-image-preview. @inline */
type Gemini3ProImagePreviewInput = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution tier. Default: `"2K"`. */
  quality?: "1K" | "2K" | "4K";
  /** At most 5 photos of real people. At most 14 items. Formats jpeg/jpg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Web search. */
    web_search?: boolean;
  };
};

/** The input of gemini-3.1-flash-image-preview. @inline */
type Gemini31FlashImagePreviewInput = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:4" | "4:1" | "1:8" | "8:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution tier. Default: `"2K"`. */
  quality?: "0.5K" | "1K" | "2K" | "4K";
  /** At most 4 photos of real people. At most 14 items. Formats jpeg/jpg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Web search. */
    web_search?: boolean;
    /** Image search. */
    image_search?: boolean;
    /** Reasoning depth before drawing. Default: `"auto"`. */
    thinking_level?: "auto" | "min" | "high";
  };
};

/** The input of gemini-3.1-flash-lite-image. @inline */
type Gemini31FlashLiteImageInput = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:4" | "4:1" | "1:8" | "8:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution tier. Default: `"1K"`. */
  quality?: "1K";
  /** Image urls. At most 14 items. Formats jpeg/jpg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Reasoning depth before drawing. Default: `"auto"`. */
    thinking_level?: "auto" | "min" | "high";
  };
};

/** The input of gemini-nano-banana-2.1. @inline */
type GeminiNanoBanana21Input = {
  /** 4000 tokens at most. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:4" | "4:1" | "1:8" | "8:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution. Default: `"2K"`. */
  quality?: "1K" | "2K" | "4K";
  /** Pictures to edit or combine, each one charged. At most 14 items. Formats jpeg/jpg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Each search is charged. Default: `false`. */
    web_search?: boolean;
    /** Finds web pictures as references; each search is charged. Default: `false`. */
    image_search?: boolean;
    /** Reasoning depth, charged as text tokens. Default: `"auto"`. */
    thinking_level?: "auto" | "min" | "medium" | "high";
  };
};

/** The input of gpt-image-1.5. @inline */
type GptImage15Input = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Size. */
  size?: "1:1" | "2:3" | "3:2" | "1024x1024" | "1024x1536" | "1536x1024";
  /** Quality. Default: `"high"`. */
  quality?: "low" | "medium" | "high";
  /** Image urls. 1 to 16 items. Formats jpeg/jpg/png/webp, maxMB 50. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Image count. Default: `1`. */
  n?: 1;
};

/** The input of gpt-image-2. @inline */
type GptImage2Input = {
  /** Code points; also 60000 UTF-8 bytes at most. At most 32000 characters. */
  prompt: string;
  /** Image urls. 1 to 16 items. Formats jpeg/jpg/png/webp, maxMB 50. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Inpainting alpha mask, source-sized; ignored without image_urls. Formats png. */
  mask_url?: MediaInput;
  /** WxH: step 16, edge\<=3840, 655360-8294400 pixels, aspect\<=3:1. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** Only with ratio sizes; any letter case. Default: `"1K"`. */
  resolution?: "1K" | "1k" | "2K" | "2k" | "4K" | "4k";
  /** Render effort; drives token cost. Default: `"medium"`. */
  quality?: "low" | "medium" | "high";
  /** Alpha channel. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
  /** Output format. Default: `"png"`. */
  output_format?: "png" | "jpeg" | "webp";
  /** Image count; often only one comes back. 1 to 10. Default: `1`. */
  n?: number;
};

/** The input of gpt-image-2-beta. @inline */
type GptImage2BetaInput = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio; no pixel sizes. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9";
  /** Resolution. Default: `"1K"`. */
  resolution?: "1K";
  /** Image urls. At most 16 items. Formats jpeg/jpg/png/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of gpt-image-2.5-flare. @inline */
type GptImage25FlareInput = {
  /** Code points; also 60000 UTF-8 bytes at most. At most 32000 characters. */
  prompt: string;
  /** Image urls. 1 to 16 items. Formats jpeg/jpg/png/webp, maxMB 50. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Inpainting alpha mask, source-sized; ignored without image_urls. Formats png. */
  mask_url?: MediaInput;
  /** WxH: step 16, edge\<=3840, 655360-8294400 pixels, aspect\<=3:1. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** Only with ratio sizes; any letter case. Default: `"1K"`. */
  resolution?: "1K" | "1k" | "2K" | "2k" | "4K" | "4k";
  /** Render effort; drives token cost. Default: `"medium"`. */
  quality?: "low" | "medium" | "high" | "xhigh" | "max";
  /** Alpha channel. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
  /** Output format. Default: `"png"`. */
  output_format?: "png" | "jpeg" | "webp";
  /** Image count; often only one comes back. 1 to 10. Default: `1`. */
  n?: number;
};

/** The input of gpt-image-2.5-sunburst. @inline */
type GptImage25SunburstInput = {
  /** Code points; also 60000 UTF-8 bytes at most. At most 32000 characters. */
  prompt: string;
  /** Image urls. 1 to 16 items. Formats jpeg/jpg/png/webp, maxMB 50. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Inpainting alpha mask, source-sized; ignored without image_urls. Formats png. */
  mask_url?: MediaInput;
  /** WxH: step 16, edge\<=3840, 655360-8294400 pixels, aspect\<=3:1. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** Only with ratio sizes; any letter case. Default: `"1K"`. */
  resolution?: "1K" | "1k" | "2K" | "2k" | "4K" | "4k";
  /** Render effort; drives token cost. Default: `"medium"`. */
  quality?: "low" | "medium" | "high" | "xhigh" | "max";
  /** Alpha channel. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
  /** Output format. Default: `"png"`. */
  output_format?: "png" | "jpeg" | "webp";
  /** Image count; often only one comes back. 1 to 10. Default: `1`. */
  n?: number;
};

/** The input of gpt-image-2.6-flare. @inline */
type GptImage26FlareInput = {
  /** Counted in code points; also 60000 UTF-8 bytes at most. At most 32000 characters. */
  prompt: string;
  /** Pictures to edit or draw from. 1 to 16 items. Formats jpeg/jpg/png/webp, maxMB 50. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Inpainting alpha mask, source-sized; ignored without image_urls. Formats png. */
  mask_url?: MediaInput;
  /** Transparent annotation overlay, sized like the first picture. Formats png, maxMB 50. */
  markup_url?: MediaInput;
  /** Aspect ratio, or WxH in steps of 16, 3840 maximum. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** Applies only when size is a ratio. Default: `"1K"`. */
  resolution?: "1K" | "1k" | "2K" | "2k" | "4K" | "4k";
  /** Detail level, drives token cost. Default: `"medium"`. */
  quality?: "low" | "medium" | "high" | "xhigh" | "max";
  /** Planning effort, no effect on price. Default: `"high"`. */
  complexity?: "low" | "medium" | "high";
  /** Background. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
  /** Gif is an animation. Default: `"png"`. */
  output_format?: "png" | "jpeg" | "webp" | "gif" | "svg";
  /** Image count; frequently just one comes back. 1 to 10. Default: `1`. */
  n?: number;
  /** Model params. */
  model_params?: {
    /** GIF frames; more frames lower the size ceiling. 2 to 16. Default: `9`. */
    frame_count?: number;
    /** GIF frame time, snapped to 10 ms. 20 to 2000. Default: `200`. */
    frame_duration_ms?: number;
    /** Alias; the top-level field wins. */
    complexity?: "low" | "medium" | "high";
    /** Alias; the top-level field wins. Formats png, maxMB 50. */
    markup_url?: MediaInput;
    /** Text model that writes the SVG. Default: `"gpt-6.1-terra"`. */
    svg_model?: "gpt-6.1-terra" | "gpt-6.1-sol" | "gpt-6-astra" | "gpt-6-sol" | "gpt-6-luna";
    /** Reasoning effort of the SVG author. Default: `"medium"`. */
    svg_reasoning_effort?: "none" | "low" | "medium" | "high" | "xhigh" | "max";
  };
};

/** The input of gpt-image-2.6-sunburst. @inline */
type GptImage26SunburstInput = {
  /** Counted in code points; also 60000 UTF-8 bytes at most. At most 32000 characters. */
  prompt: string;
  /** Pictures to edit or draw from. 1 to 16 items. Formats jpeg/jpg/png/webp, maxMB 50. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Inpainting alpha mask, source-sized; ignored without image_urls. Formats png. */
  mask_url?: MediaInput;
  /** Transparent annotation overlay, sized like the first picture. Formats png, maxMB 50. */
  markup_url?: MediaInput;
  /** Aspect ratio, or WxH in steps of 16, 3840 maximum. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** Applies only when size is a ratio. Default: `"1K"`. */
  resolution?: "1K" | "1k" | "2K" | "2k" | "4K" | "4k";
  /** Detail level, drives token cost. Default: `"medium"`. */
  quality?: "low" | "medium" | "high" | "xhigh" | "max";
  /** Planning effort, no effect on price. Default: `"high"`. */
  complexity?: "low" | "medium" | "high";
  /** Background. Default: `"opaque"`. */
  background?: "opaque" | "transparent";
  /** Gif is an animation. Default: `"png"`. */
  output_format?: "png" | "jpeg" | "webp" | "gif" | "svg";
  /** Image count; frequently just one comes back. 1 to 10. Default: `1`. */
  n?: number;
  /** Model params. */
  model_params?: {
    /** GIF frames; more frames lower the size ceiling. 2 to 16. Default: `9`. */
    frame_count?: number;
    /** GIF frame time, snapped to 10 ms. 20 to 2000. Default: `200`. */
    frame_duration_ms?: number;
    /** Alias; the top-level field wins. */
    complexity?: "low" | "medium" | "high";
    /** Alias; the top-level field wins. Formats png, maxMB 50. */
    markup_url?: MediaInput;
    /** Text model that writes the SVG. Default: `"gpt-6.1-terra"`. */
    svg_model?: "gpt-6.1-terra" | "gpt-6.1-sol" | "gpt-6-astra" | "gpt-6-sol" | "gpt-6-luna";
    /** Reasoning effort of the SVG author. Default: `"medium"`. */
    svg_reasoning_effort?: "none" | "low" | "medium" | "high" | "xhigh" | "max";
  };
};

/** The input of grok-imagine-image-2.0. @inline */
type GrokImagineImage20Input = {
  /** \<IMAGE_0\>, \<IMAGE_1\>, \<IMAGE_2\> point at image_urls entries. */
  prompt: string;
  /** Http(s) only, no base64; surcharge once per request. At most 3 items. Formats jpeg/jpg/png/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "1:1" | "4:3" | "3:4" | "3:2" | "2:3" | "16:9" | "9:16" | "2:1" | "1:2" | "19.5:9" | "9:19.5" | "20:9" | "9:20" | "auto";
  /** Any letter case. Default: `"1K"`. */
  resolution?: "1K" | "1k" | "2K" | "2k";
  /** Render effort; any letter case. Default: `"medium"`. */
  quality?: "low" | "LOW" | "medium" | "MEDIUM";
  /** Image count. 1 to 10. Default: `1`. */
  n?: number;
};

/** The input of krea-2-turbo. @inline */
type Krea2TurboInput = {
  /** At most 640 tokens. */
  prompt: string;
  /** Aspect ratio. Default: `"1:1"`. */
  size?: "1:1" | "4:3" | "3:4" | "5:4" | "4:5" | "2:3" | "3:2" | "9:16" | "16:9" | "1:2" | "2:1";
  /** Resolution tier. Default: `"1K"`. */
  quality?: "1K" | "2K";
  /** 0 means random. 0 to 1048576. */
  seed?: number;
  /** Stricter moderation. Default: `false`. */
  nsfw_check?: boolean;
};

/** The input of minimax-h3-image. @inline */
type MinimaxH3ImageInput = {
  /** Prompt. At most 32000 characters. */
  prompt: string;
  /** Reference pictures, billed; sides 128-8192 px, up to 4:1. 1 to 16 items. Formats jpeg/jpg/png/webp/heic/heif, maxMB 64. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Any ratio with terms 1-300, or WxH totalling 655360-20000000 pixels; up to 3:1. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** For auto and ratio sizes; 1K costs as much as 2K. Default: `"2K"`. */
  resolution?: "1K" | "2K" | "4K";
  /** Never has alpha. Default: `"jpeg"`. */
  output_format?: "jpeg" | "png" | "webp";
  /** Picture count; fewer may come back. 1 to 10. Default: `1`. */
  n?: number;
  /** Prompt rewriting; costs extra input. Default: `true`. */
  prompt_extend?: boolean;
};

/** The input of minimax-h3-image-highspeed. @inline */
type MinimaxH3ImageHighspeedInput = {
  /** Prompt. At most 32000 characters. */
  prompt: string;
  /** Reference pictures, billed; sides 128-8192 px, up to 4:1. 1 to 16 items. Formats jpeg/jpg/png/webp/heic/heif, maxMB 64. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Any ratio with terms 1-300, or WxH totalling 655360-20000000 pixels; up to 3:1. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:2" | "2:1" | "1:3" | "3:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "9:21" | "21:9" | `${number}${"x" | "×"}${number}`;
  /** For auto and ratio sizes; 1K costs as much as 2K. Default: `"2K"`. */
  resolution?: "1K" | "2K" | "4K";
  /** Never has alpha. Default: `"jpeg"`. */
  output_format?: "jpeg" | "png" | "webp";
  /** Picture count; fewer may come back. 1 to 10. Default: `1`. */
  n?: number;
  /** Prompt rewriting; costs extra input. Default: `true`. */
  prompt_extend?: boolean;
};

/** The input of mj-v7. @inline */
type MjV7Input = {
  /** Native --flags; leading image URLs; lone image needs text. At most 8192 characters. */
  prompt: string;
  /** Model params. */
  model_params?: {
    /** Draft is cheapest; turbo about double fast. Default: `"fast"`. */
    speed?: "draft" | "fast" | "turbo";
  };
};

/** The input of mj-v7-edit. @inline */
type MjV7EditInput = {
  /** Prompt. */
  prompt: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based pick from the source task. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Pixels. */
    canvas: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
    };
    /** Source placement; x,y is its top-left corner. */
    img_pos: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
      /** X. */
      x: number;
      /** Y. */
      y: number;
    };
    /** Region to repaint: polygons or mask picture. */
    mask?: {
      /** Areas. */
      areas: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Polygon as flat x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
    } | {
      /** Mask picture: white repaints, black stays. */
      url: MediaInput;
    };
    /** Turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-enhance. @inline */
type MjV7EnhanceInput = {
  /** Model params. */
  model_params: {
    /** Must be a draft-speed task. */
    task_id: string;
    /** Zero-based pick from the source task. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
  };
};

/** The input of mj-v7-inpaint. @inline */
type MjV7InpaintInput = {
  /** Prompt. */
  prompt?: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based pick from the source task. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Region to repaint: polygons or mask picture. */
    mask: {
      /** Areas. */
      areas: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Polygon as flat x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
    } | {
      /** Mask picture: white repaints, black stays. */
      url: MediaInput;
    };
    /** Matters only with a prompt; turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-outpaint. @inline */
type MjV7OutpaintInput = {
  /** Prompt. */
  prompt?: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based pick from the source task. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Zoom-out factor. 1.1 to 2. Default: `1.5`. */
    scale?: number;
    /** Matters only with a prompt; turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-pan. @inline */
type MjV7PanInput = {
  /** Prompt. */
  prompt?: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based pick from the source task. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Direction. Default: `"down"`. */
    direction?: "down" | "right" | "up" | "left";
    /** Extension factor. 1.1 to 3. Default: `1.5`. */
    scale?: number;
    /** Matters only with a prompt; turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-remix. @inline */
type MjV7RemixInput = {
  /** Prompt. */
  prompt: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based pick from the source task. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Amount of change. Default: `"strong"`. */
    mode?: "strong" | "subtle";
    /** Turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-remove-bg. @inline */
type MjV7RemoveBgInput = {
  /** Image urls. At most 1 items. Formats png/gif/webp/jpg/jpeg. */
  image_urls: ReadonlyArray<MediaInput>;
};

/** The input of mj-v7-retexture. @inline */
type MjV7RetextureInput = {
  /** Wanted texture or style. */
  prompt: string;
  /** Image urls. At most 1 items. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-upload-paint. @inline */
type MjV7UploadPaintInput = {
  /** Prompt. */
  prompt: string;
  /** Image urls. At most 1 items. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params: {
    /** Inpaint zone: give areas or url. */
    mask: {
      /** Polygons. */
      areas?: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Flat list of x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
      /** Mask picture; white gets repainted. */
      url?: MediaInput;
    };
    /** Canvas. */
    canvas: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
    };
    /** Placement on the canvas. */
    img_pos: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
      /** X. */
      x: number;
      /** Y. */
      y: number;
    };
    /** Turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v7-upscale. @inline */
type MjV7UpscaleInput = {
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based index into the earlier results. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Creative invents detail and is dearer. Default: `"standard"`. */
    type?: "standard" | "creative";
  };
};

/** The input of mj-v7-variation. @inline */
type MjV7VariationInput = {
  /** Turns the variation into a remix. */
  prompt?: string;
  /** Model params. */
  model_params: {
    /** Own finished mj-v7 task. */
    task_id: string;
    /** Zero-based index into the earlier results. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** How far the result departs. Default: `"subtle"`. */
    type?: "subtle" | "strong";
    /** Matters only with a prompt; turbo is dearer. Default: `"fast"`. */
    speed?: "fast" | "turbo";
  };
};

/** The input of mj-v8.1. @inline */
type MjV81Input = {
  /** Midjourney --flags allowed; leading image URLs act as references. At most 1024 characters. */
  prompt: string;
  /** Hd costs 1.5x. Default: `"standard"`. */
  quality?: "standard" | "hd";
  /** Model params. */
  model_params?: {
    /** Draft yields 24 small sketches, fast 4 images. Default: `"fast"`. */
    speed?: "draft" | "fast";
  };
};

/** The input of mj-v8.1-edit. @inline */
type MjV81EditInput = {
  /** Prompt. At most 1024 characters. */
  prompt: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based index into the earlier results. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** Same aspect ratio as the source, else failure. */
    canvas: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
    };
    /** Placement; smaller than canvas means outpainting. */
    img_pos: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
      /** X. */
      x: number;
      /** Y. */
      y: number;
    };
    /** Inpaint zone: give areas or url. */
    mask?: {
      /** Polygons. */
      areas?: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Flat list of x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
      /** Alpha mask, source-sized; opaque gets repainted. */
      url?: MediaInput;
    };
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.1-remix. @inline */
type MjV81RemixInput = {
  /** Midjourney --flags allowed. At most 1024 characters. */
  prompt: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based index into the earlier results. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** How far the result departs. Default: `"strong"`. */
    mode?: "strong" | "subtle";
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.1-remove-bg. @inline */
type MjV81RemoveBgInput = {
  /** Image urls. At most 1 items. Formats png/gif/webp/jpg/jpeg. */
  image_urls: ReadonlyArray<MediaInput>;
};

/** The input of mj-v8.1-retexture. @inline */
type MjV81RetextureInput = {
  /** Wanted look or material. At most 1024 characters. */
  prompt: string;
  /** Image urls. At most 1 items. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.1-upload-paint. @inline */
type MjV81UploadPaintInput = {
  /** Prompt. At most 1024 characters. */
  prompt: string;
  /** Image urls. At most 1 items. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params: {
    /** Inpaint zone: give areas or url. */
    mask: {
      /** Polygons. */
      areas?: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Flat list of x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
      /** Alpha mask, source-sized; opaque gets repainted. */
      url?: MediaInput;
    };
    /** Same aspect ratio as the source, else failure. */
    canvas: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
    };
    /** Placement; smaller than canvas means outpainting. */
    img_pos: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
      /** X. */
      x: number;
      /** Y. */
      y: number;
    };
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.1-variation. @inline */
type MjV81VariationInput = {
  /** Model params. */
  model_params: {
    /** Own finished mj-v8.1 task. */
    task_id: string;
    /** Zero-based index into the earlier results. Default: `0`. */
    image_number?: 0 | 1 | 2 | 3;
    /** How far the result departs. Default: `"subtle"`. */
    type?: "subtle" | "strong";
  };
};

/** The input of mj-v8.2. @inline */
type MjV82Input = {
  /** Midjourney --flags allowed; leading image URLs act as references. At most 2048 characters. */
  prompt: string;
  /** Hd costs 1.5x. Default: `"standard"`. */
  quality?: "standard" | "hd";
  /** Model params. */
  model_params?: {
    /** Draft yields 24 small sketches, fast 4 images. Default: `"fast"`. */
    speed?: "draft" | "fast";
  };
};

/** The input of mj-v8.2-edit. @inline */
type MjV82EditInput = {
  /** Prompt. At most 8100 characters. */
  prompt: string;
  /** Model params. */
  model_params: {
    /** Own finished mj-v8.2 generation, variation, remix or edit. */
    task_id: string;
    /** Zero-based; above 3 only after a draft run. 0 to 23. Default: `0`. */
    image_number?: number;
    /** Free size; larger outpaints, smaller crops. */
    canvas: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
    };
    /** Placement; keep the source aspect ratio. */
    img_pos: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
      /** X. */
      x: number;
      /** Y. */
      y: number;
    };
    /** Inpaint zone: give areas or url. */
    mask?: {
      /** Polygons. */
      areas?: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Flat list of x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
      /** Source-sized mask; white gets repainted; data URI allowed. */
      url?: MediaInput;
    };
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.2-remix. @inline */
type MjV82RemixInput = {
  /** Midjourney --flags allowed. At most 8100 characters. */
  prompt: string;
  /** Model params. */
  model_params: {
    /** Task id. */
    task_id: string;
    /** Zero-based; above 3 only after a draft run. 0 to 23. Default: `0`. */
    image_number?: number;
    /** How far the result departs. Default: `"strong"`. */
    mode?: "strong" | "subtle";
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.2-remove-bg. @inline */
type MjV82RemoveBgInput = {
  /** Image urls. At most 1 items. Formats png/jpg/jpeg. */
  image_urls: ReadonlyArray<MediaInput>;
};

/** The input of mj-v8.2-retexture. @inline */
type MjV82RetextureInput = {
  /** Wanted look or material. At most 8100 characters. */
  prompt: string;
  /** Image urls. At most 1 items. Formats png/gif/webp/jpg/jpeg. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.2-upload-paint. @inline */
type MjV82UploadPaintInput = {
  /** Prompt. At most 8100 characters. */
  prompt: string;
  /** Image urls. At most 1 items. Formats png/gif/webp/jpg/jpeg. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params: {
    /** Inpaint zone: give areas or url. */
    mask: {
      /** Polygons. */
      areas?: ReadonlyArray<{
        /** Width. */
        width?: number;
        /** Height. */
        height?: number;
        /** Flat list of x,y pairs. */
        points?: ReadonlyArray<number>;
      }>;
      /** Source-sized mask; white gets repainted; data URI allowed. */
      url?: MediaInput;
    };
    /** Free size; larger outpaints, smaller crops. */
    canvas: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
    };
    /** Placement; keep the source aspect ratio. */
    img_pos: {
      /** Width. */
      width: number;
      /** Height. */
      height: number;
      /** X. */
      x: number;
      /** Y. */
      y: number;
    };
    /** Speed. Default: `"fast"`. */
    speed?: "fast";
  };
};

/** The input of mj-v8.2-variation. @inline */
type MjV82VariationInput = {
  /** Model params. */
  model_params: {
    /** Own finished mj-v8.2 generation, variation, remix or edit. */
    task_id: string;
    /** Zero-based; above 3 only after a draft run. 0 to 23. Default: `0`. */
    image_number?: number;
    /** How far the result departs. Default: `"subtle"`. */
    type?: "subtle" | "strong";
  };
};

/** The input of nano-banana-2-beta. @inline */
type NanoBanana2BetaInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:4" | "4:1" | "1:8" | "8:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution tier. Default: `"2K"`. */
  quality?: "1K" | "2K" | "4K";
  /** At most 4 may show real people. At most 14 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Reasoning effort. Default: `"auto"`. */
    thinking_level?: "auto" | "min" | "high";
  };
};

/** The input of nano-banana-2-lite-beta. @inline */
type NanoBanana2LiteBetaInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "1:4" | "4:1" | "1:8" | "8:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution tier. Default: `"1K"`. */
  quality?: "1K";
  /** Image urls. At most 14 items. Formats jpeg/jpg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of nano-banana-beta. @inline */
type NanoBananaBetaInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "4:3" | "3:4" | "16:9" | "9:16";
  /** Image urls. At most 5 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of nano-banana-pro-beta. @inline */
type NanoBananaProBetaInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9";
  /** Resolution tier. Default: `"2K"`. */
  quality?: "1K" | "2K" | "4K";
  /** At most 5 may show real people. At most 10 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of qwen-image-3.0. @inline */
type QwenImage30Input = {
  /** Limit also documented as 4500 tokens. At most 4500 characters. */
  prompt: string;
  /** Http(s) only; sides 384-3072 px; each billed once. At most 3 items. Formats jpg/jpeg/png/bmp/webp/tiff. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Output count. 1 to 6. Default: `1`. */
  n?: number;
  /** Things to avoid; overflow is cut off. At most 500 characters. */
  negative_prompt?: string;
  /** Aspect ratio or WxH. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier; matters only when size is a ratio. Default: `"1K"`. */
  quality?: "1K" | "2K";
  /** Automatic prompt rewrite. Default: `false`. */
  prompt_extend?: boolean;
  /** Watermark. Default: `false`. */
  watermark?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of qwen-image-3.0-pro. @inline */
type QwenImage30ProInput = {
  /** Limit also documented as 4500 tokens. At most 4500 characters. */
  prompt: string;
  /** Http(s) only; sides 384-3072 px; each billed once. At most 3 items. Formats jpg/jpeg/png/bmp/webp/tiff. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Output count. 1 to 6. Default: `1`. */
  n?: number;
  /** Things to avoid; overflow is cut off. At most 500 characters. */
  negative_prompt?: string;
  /** Aspect ratio or WxH. Default: `"auto"`. */
  size?: "auto" | "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "4:5" | "5:4" | "9:16" | "16:9" | "21:9" | "9:21" | `${number}x${number}`;
  /** Resolution tier; matters only when size is a ratio. Default: `"1K"`. */
  quality?: "1K" | "2K";
  /** Automatic prompt rewrite. Default: `false`. */
  prompt_extend?: boolean;
  /** Watermark. Default: `false`. */
  watermark?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of qwen-image-edit. @inline */
type QwenImageEditInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Sides 384-3072 px. At most 3 items. Formats jpg/jpeg/png/bmp/webp/tiff. */
  image_urls: ReadonlyArray<MediaInput>;
};

/** The input of qwen-image-edit-plus. @inline */
type QwenImageEditPlusInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Sides 384-3072 px. At most 3 items. Formats jpg/jpeg/png/bmp/webp/tiff. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Output count. 1 to 6. Default: `1`. */
  n?: number;
  /** Things to avoid; overflow is cut off. At most 500 characters. */
  negative_prompt?: string;
  /** WxH, sides 512-2048 px. */
  size?: `${number}x${number}`;
  /** Automatic prompt rewrite. Default: `true`. */
  prompt_extend?: boolean;
  /** Watermark. Default: `false`. */
  watermark?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of wan2.5-image-to-image. @inline */
type Wan25ImageToImageInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** Image count. 1 to 4. */
  n?: number;
  /** Source pictures; sides 384-5000 px, no transparency. At most 2 items. Formats jpeg/jpg/png/bmp/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
};

/** The input of wan2.5-text-to-image. @inline */
type Wan25TextToImageInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** WxH; area 768x768 to 1440x1440; ratio 1:4 to 4:1. */
  size?: `${number}x${number}`;
  /** Image count. 1 to 4. */
  n?: number;
  /** Automatic prompt rewriting. Default: `true`. */
  prompt_extend?: boolean;
};

/** The input of z-image-turbo. @inline */
type ZImageTurboInput = {
  /** Prompt. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio, or WxH with sides 376-1536 px. */
  size?: "1:1" | "2:3" | "3:2" | "3:4" | "4:3" | "9:16" | "16:9" | "1:2" | "2:1" | `${number}x${number}`;
  /** Seed. 1 to 2147483647. */
  seed?: number;
  /** Extra moderation pass. Default: `false`. */
  nsfw_check?: boolean;
};

/** The input of doubao-seedance-1.0-pro-fast. @inline */
type DoubaoSeedance10ProFastInput = {
  /** Documented limit is 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** Seconds. 2 to 12. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"1080p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Defaults: 16:9 from text, adaptive from an image. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "keep_ratio" | "adaptive";
  /** Source image to animate. At most 1 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of gemini-omni-1.1-flash-image-to-video. @inline */
type GeminiOmni11FlashImageToVideoInput = {
  /** Prompt. */
  prompt: string;
  /** First frame, then last frame. 1 to 2 items. Formats png/jpeg/webp. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "360p" | "720p" | "1080p" | "4k";
  /** Seconds. 3 to 10. Default: `3`. */
  duration?: number;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
};

/** The input of gemini-omni-1.1-flash-reference-to-video. @inline */
type GeminiOmni11FlashReferenceToVideoInput = {
  /** Prompt. */
  prompt: string;
  /** Subject, style or element references. 1 to 10 items. Formats png/jpeg/webp. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Motion, camera or style references; billed as input. 1 to 3 items. Formats mp4, maxSeconds 10. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "360p" | "720p" | "1080p" | "4k";
  /** Seconds. 3 to 10. Default: `3`. */
  duration?: number;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
};

/** The input of gemini-omni-1.1-flash-text-to-video. @inline */
type GeminiOmni11FlashTextToVideoInput = {
  /** Prompt. */
  prompt: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "360p" | "720p" | "1080p" | "4k";
  /** Seconds. 3 to 10. Default: `3`. */
  duration?: number;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
};

/** The input of gemini-omni-1.1-flash-video-edit. @inline */
type GeminiOmni11FlashVideoEditInput = {
  /** Prompt. */
  prompt: string;
  /** Clip to edit. 1 to 1 items. Formats mp4, maxSeconds 10. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Subject, style or element references; billed as input. 1 to 10 items. Formats png/jpeg/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution; auto tracks the input. Default: `"auto"`. */
  quality?: "360p" | "720p" | "1080p" | "4k" | "auto";
  /** Tracks the input video. Default: `"auto"`. */
  duration?: "auto";
  /** Tracks the input video. Default: `"auto"`. */
  aspect_ratio?: "auto";
};

/** The input of gemini-omni-1.1-flash-video-extend. @inline */
type GeminiOmni11FlashVideoExtendInput = {
  /** Prompt. */
  prompt: string;
  /** Clip to continue. 1 to 1 items. Formats mp4, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Subject, style or element references; billed as input. 1 to 10 items. Formats png/jpeg/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds added, not total length. 3 to 10. Default: `3`. */
  duration?: number;
  /** Resolution; auto tracks the input. Default: `"auto"`. */
  quality?: "360p" | "720p" | "1080p" | "4k" | "auto";
  /** Tracks the input video. Default: `"auto"`. */
  aspect_ratio?: "auto";
};

/** The input of gemini-omni-1.2-flash-image-to-video. @inline */
type GeminiOmni12FlashImageToVideoInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** First frame, then last frame. 1 to 2 items. Formats png/jpeg/webp. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "360p" | "720p" | "1080p" | "4k";
  /** Seconds. 3 to 15. Default: `3`. */
  duration?: number;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
  /** Seed. 0 to 4294967295. */
  seed?: number;
};

/** The input of gemini-omni-1.2-flash-reference-to-video. @inline */
type GeminiOmni12FlashReferenceToVideoInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** Subject or style references. 1 to 10 items. Formats png/jpeg/webp. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Motion or camera references, charged as input tokens. 1 to 3 items. Formats mp4, maxSeconds 10. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "360p" | "720p" | "1080p" | "4k";
  /** Seconds. 3 to 15. Default: `3`. */
  duration?: number;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
  /** Seed. 0 to 4294967295. */
  seed?: number;
};

/** The input of gemini-omni-1.2-flash-text-to-video. @inline */
type GeminiOmni12FlashTextToVideoInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "360p" | "720p" | "1080p" | "4k";
  /** Seconds. 3 to 15. Default: `3`. */
  duration?: number;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
  /** Seed. 0 to 4294967295. */
  seed?: number;
};

/** The input of gemini-omni-1.2-flash-video-edit. @inline */
type GeminiOmni12FlashVideoEditInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** Clip to edit. 1 to 1 items. Formats mp4, maxSeconds 15. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Subject or style references. 1 to 10 items. Formats png/jpeg/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution; auto keeps that of the input. Default: `"auto"`. */
  quality?: "360p" | "720p" | "1080p" | "4k" | "auto";
  /** Same as the input clip. Default: `"auto"`. */
  duration?: "auto";
  /** Same as the input clip. Default: `"auto"`. */
  aspect_ratio?: "auto";
  /** Seed. 0 to 4294967295. */
  seed?: number;
};

/** The input of gemini-omni-1.2-flash-video-extend. @inline */
type GeminiOmni12FlashVideoExtendInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** Clip to continue. 1 to 1 items. Formats mp4, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Subject or style references. 1 to 10 items. Formats png/jpeg/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds added, input not counted. 3 to 10. Default: `3`. */
  duration?: number;
  /** Resolution; auto keeps that of the input. Default: `"auto"`. */
  quality?: "360p" | "720p" | "1080p" | "4k" | "auto";
  /** Same as the input clip. Default: `"auto"`. */
  aspect_ratio?: "auto";
  /** Seed. 0 to 4294967295. */
  seed?: number;
};

/** The input of gemini-omni-1.2-flash-video-upscale. @inline */
type GeminiOmni12FlashVideoUpscaleInput = {
  /** Exactly 640x360, 1280x720 or 1920x1080, either orientation. 1 to 1 items. Formats mp4, maxSeconds 15. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Output resolution, one or two steps above the input. */
  quality: "720p" | "1080p" | "4k";
  /** Same as the input clip. Default: `"auto"`. */
  duration?: "auto";
  /** Same as the input clip. Default: `"auto"`. */
  aspect_ratio?: "auto";
  /** Seed. 0 to 4294967295. */
  seed?: number;
};

/** The input of gemini-omni-flash-image-to-video. @inline */
type GeminiOmniFlashImageToVideoInput = {
  /** Prompt. */
  prompt: string;
  /** URL, data URL or bare base64. 1 to 1 items. Formats png/jpeg/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds, or auto. 3 to 10. Default: `10`. */
  duration?: number | "auto";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
};

/** The input of gemini-omni-flash-reference-to-video. @inline */
type GeminiOmniFlashReferenceToVideoInput = {
  /** Prompt. */
  prompt: string;
  /** URL, data URL or bare base64. 1 to 6 items. Formats png/jpeg/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds, or auto. 3 to 10. Default: `10`. */
  duration?: number | "auto";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
};

/** The input of gemini-omni-flash-text-to-video. @inline */
type GeminiOmniFlashTextToVideoInput = {
  /** Prompt. */
  prompt: string;
  /** Seconds, or auto. 3 to 10. Default: `10`. */
  duration?: number | "auto";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "auto";
};

/** The input of gemini-omni-flash-video-edit. @inline */
type GeminiOmniFlashVideoEditInput = {
  /** Prompt. */
  prompt: string;
  /** Clip to edit. 1 to 1 items. Formats mp4, minSeconds 3, maxSeconds 10. */
  video_urls?: ReadonlyArray<MediaInput>;
};

/** The input of grok-imagine-image-to-video-beta. @inline */
type GrokImagineImageToVideoBetaInput = {
  /** Prompt. */
  prompt: string;
  /** Image urls. 1 to 7 items. Formats jpeg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds. 6 to 30. Default: `6`. */
  duration?: number;
  /** Style. Default: `"normal"`. */
  mode?: "fun" | "normal" | "spicy";
  /** Applies only with several images. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "3:2" | "2:3";
  /** Resolution. Default: `"480p"`. */
  quality?: "480p" | "720p";
};

/** The input of grok-imagine-text-to-video-beta. @inline */
type GrokImagineTextToVideoBetaInput = {
  /** Prompt. */
  prompt: string;
  /** Seconds. 6 to 30. Default: `6`. */
  duration?: number;
  /** Style. Default: `"normal"`. */
  mode?: "fun" | "normal" | "spicy";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "3:2" | "2:3";
  /** Resolution. Default: `"480p"`. */
  quality?: "480p" | "720p";
};

/** The input of grok-imagine-video-1.0-i2v. @inline */
type GrokImagineVideo10I2vInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** Image urls. 1 to 7 items. Formats jpeg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds. 1 to 15. Default: `6`. */
  duration?: number;
  /** Applies only with several images. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "3:2" | "2:3" | "4:3" | "3:4";
  /** Resolution. Default: `"480p"`. */
  quality?: "480p" | "720p";
};

/** The input of grok-imagine-video-1.0-t2v. @inline */
type GrokImagineVideo10T2vInput = {
  /** Prompt. At least 1 characters. */
  prompt: string;
  /** Seconds. 1 to 15. Default: `6`. */
  duration?: number;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "3:2" | "2:3" | "4:3" | "3:4";
  /** Resolution. Default: `"480p"`. */
  quality?: "480p" | "720p";
};

/** The input of grok-imagine-video-1.5-lite. @inline */
type GrokImagineVideo15LiteInput = {
  /** 2000 tokens and 60000 UTF-8 bytes at most. At least 1 characters. */
  prompt: string;
  /** First frame, charged extra. 0 to 1 items. Formats jpeg/png/webp. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 1 to 15. Default: `6`. */
  duration?: number;
  /** Resolution. Default: `"480p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** No effect when a picture is given. Default: `"auto"`. */
  aspect_ratio?: "auto" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "3:2" | "2:3";
};

/** The input of grok-imagine-video-1.5-preview. @inline */
type GrokImagineVideo15PreviewInput = {
  /** Prompt. 1 to 4096 characters. */
  prompt: string;
  /** One is the first frame; several are references. 0 to 7 items. Formats jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 1 to 15. Default: `6`. */
  duration?: number;
  /** Resolution. Default: `"480p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Ignored with exactly one image. Default: `"auto"`. */
  aspect_ratio?: "auto" | "16:9" | "9:16" | "1:1" | "3:2" | "2:3";
};

/** The input of happyhorse-1.0-image-to-video. @inline */
type Happyhorse10ImageToVideoInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt?: string;
  /** First frame. 1 to 1 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of happyhorse-1.0-reference-to-video. @inline */
type Happyhorse10ReferenceToVideoInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt: string;
  /** Named character1, character2, ... in the prompt. 1 to 9 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "4:5" | "5:4" | "9:21" | "21:9";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of happyhorse-1.0-text-to-video. @inline */
type Happyhorse10TextToVideoInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "4:5" | "5:4" | "9:21" | "21:9";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of happyhorse-1.0-video-edit. @inline */
type Happyhorse10VideoEditInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt: string;
  /** Clip to edit; only its first 15 seconds used. 1 to 1 items. Formats mp4/mov, maxMB 100, minSeconds 3, maxSeconds 60. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Style or subject references. At most 5 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Keep original sound. Default: `false`. */
  keep_original_sound?: boolean;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of happyhorse-1.1-image-to-video. @inline */
type Happyhorse11ImageToVideoInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt?: string;
  /** First frame. 1 to 1 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of happyhorse-1.1-reference-to-video. @inline */
type Happyhorse11ReferenceToVideoInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt: string;
  /** Named character1, character2, ... in the prompt. 1 to 9 items. Formats jpeg/jpg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "4:5" | "5:4" | "9:21" | "21:9";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of happyhorse-1.1-text-to-video. @inline */
type Happyhorse11TextToVideoInput = {
  /** Truncated past 5000 characters (2500 Chinese). */
  prompt: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "4:5" | "5:4" | "9:21" | "21:9";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
};

/** The input of kling-custom-element. @inline */
type KlingCustomElementInput = {
  /** Model params. */
  model_params: {
    /** Element name. At most 20 characters. */
    element_name: string;
    /** Element description. At most 100 characters. */
    element_description: string;
    /** Reference type. */
    reference_type: "image_refer" | "video_refer";
    /** Element image list. */
    element_image_list?: {
      /** Front view of the subject. */
      frontal_image: MediaInput;
      /** Other angles. 1 to 3 items. */
      refer_images: ReadonlyArray<{
        /** Image url. */
        image_url: MediaInput;
      }>;
    };
    /** Element video list. */
    element_video_list?: {
      /** Refer videos. 1 to 1 items. */
      refer_videos: ReadonlyArray<{
        /** Must show a human face. MaxSeconds 8. */
        video_url: MediaInput;
      }>;
    };
    /** Voice the element speaks with. */
    element_voice_id?: string;
  };
};

/** The input of kling-o1-image-to-video. @inline */
type KlingO1ImageToVideoInput = {
  /** Prompt. At most 5000 characters. */
  prompt: string;
  /** First frame, then last frame. 1 to 2 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Aspect ratio. */
  aspect_ratio?: "16:9" | "9:16" | "1:1";
  /** Seconds. Default: `5`. */
  duration?: 5 | 10;
};

/** The input of kling-o1-video-edit. @inline */
type KlingO1VideoEditInput = {
  /** Prompt. At most 5000 characters. */
  prompt: string;
  /** Clip to edit; billed length clamped to 3-10 seconds. 1 to 1 items. Formats mp4/mov, maxMB 100, minSeconds 3, maxSeconds 10. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Image urls. 1 to 4 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Keep original sound. */
  keep_original_sound?: boolean;
};

/** The input of kling-o1-video-edit-fast. @inline */
type KlingO1VideoEditFastInput = {
  /** Prompt. At most 5000 characters. */
  prompt: string;
  /** Clip to edit; billed length clamped to 6-20 seconds. 1 to 1 items. Formats mp4/mov, maxMB 100, minSeconds 6, maxSeconds 20. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Image urls. 1 to 4 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Keep original sound. */
  keep_original_sound?: boolean;
};

/** The input of kling-o3-image-to-video. @inline */
type KlingO3ImageToVideoInput = {
  /** \<\<\<element_1\>\>\>, \<\<\<image_1\>\>\> tags; unused with multi_shot. At most 2500 characters. */
  prompt: string;
  /** First frame. Formats jpg/jpeg/png, maxMB 10. */
  image_start?: MediaInput;
  /** Last frame. */
  image_end?: MediaInput;
  /** Style or scene references; images plus elements 7 max. At most 7 items. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Aspect ratio. */
  aspect_ratio?: "16:9" | "9:16" | "1:1";
  /** Resolution. */
  quality?: "720p" | "1080p" | "4k";
  /** Generate audio effects. Default: `"off"`. */
  sound?: "on" | "off";
  /** Model params. */
  model_params?: {
    /** Several shots in one clip. Default: `false`. */
    multi_shot?: boolean;
    /** Shot type. */
    shot_type?: "customize";
    /** Shot list; durations must add up to duration. At most 6 items. */
    multi_prompt?: ReadonlyArray<{
      /** Index. */
      index?: number;
      /** Prompt. At most 512 characters. */
      prompt?: string;
      /** Seconds. */
      duration?: string;
    }>;
    /** Saved elements; images plus elements 7 max. At most 7 items. */
    element_list?: ReadonlyArray<{
      /** Element id. */
      element_id?: string;
    }>;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-o3-reference-to-video. @inline */
type KlingO3ReferenceToVideoInput = {
  /** \<\<\<element_1\>\>\>, \<\<\<video_1\>\>\> tags cite inputs. At most 2500 characters. */
  prompt: string;
  /** Reference clip. Formats mp4/mov, maxMB 200, minSeconds 3. */
  video_url?: MediaInput;
  /** Keep original sound. Default: `true`. */
  keep_original_sound?: boolean;
  /** With video, images plus elements 4 max. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 3 to 10. Default: `5`. */
  duration?: number;
  /** Aspect ratio. */
  aspect_ratio?: "16:9" | "9:16" | "1:1";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Model params. */
  model_params?: {
    /** Image-based elements only; images plus elements 4 max. */
    element_list?: ReadonlyArray<{
      /** Element id. */
      element_id?: string;
    }>;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-o3-text-to-video. @inline */
type KlingO3TextToVideoInput = {
  /** May be empty with custom multi-shot. At most 2500 characters. */
  prompt: string;
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p" | "4k";
  /** Generate audio effects. Default: `"off"`. */
  sound?: "on" | "off";
  /** Model params. */
  model_params?: {
    /** Several shots in one clip. Default: `false`. */
    multi_shot?: boolean;
    /** Shot type. */
    shot_type?: "customize";
    /** Shot list; durations must add up to duration. At most 6 items. */
    multi_prompt?: ReadonlyArray<{
      /** Index. */
      index: number;
      /** Prompt. */
      prompt: string;
      /** Seconds. */
      duration: string;
    }>;
    /** Saved elements, cited as \<\<\<element_1\>\>\> in prompt. At most 7 items. */
    element_list?: ReadonlyArray<{
      /** Element id. */
      element_id: string;
    }>;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-o3-video-edit. @inline */
type KlingO3VideoEditInput = {
  /** \<\<\<element_1\>\>\>, \<\<\<video_1\>\>\> tags cite inputs. At most 2500 characters. */
  prompt?: string;
  /** Clip to edit. Formats mp4/mov, maxMB 200, minSeconds 3. */
  video_url?: MediaInput;
  /** Keep original sound. Default: `true`. */
  keep_original_sound?: boolean;
  /** With video, images plus elements 4 max. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Model params. */
  model_params?: {
    /** Image-based elements only; images plus elements 4 max. */
    element_list?: ReadonlyArray<{
      /** Element id. */
      element_id?: string;
    }>;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-v2.6-motion-control. @inline */
type KlingV26MotionControlInput = {
  /** Character appearance. 1 to 1 items. Formats jpg/jpeg/png, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Motion to transfer. 1 to 1 items. Formats mp4/mov, maxMB 100, minSeconds 3, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Prompt. At most 2500 characters. */
  prompt?: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Model params. */
  model_params: {
    /** Facing source; image 10 s max, video 30 s max. */
    character_orientation: "image" | "video";
    /** Keep sound. Default: `true`. */
    keep_sound?: boolean;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-v3-image-to-video. @inline */
type KlingV3ImageToVideoInput = {
  /** First frame. Formats jpg/jpeg/png, maxMB 10. */
  image_start: MediaInput;
  /** Last frame. Formats jpg/jpeg/png, maxMB 10. */
  image_end?: MediaInput;
  /** May be empty with custom multi-shot. At most 2500 characters. */
  prompt?: string;
  /** Negative prompt. */
  negative_prompt?: string;
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p" | "4k";
  /** Generate audio effects. Default: `"off"`. */
  sound?: "on" | "off";
  /** Model params. */
  model_params?: {
    /** Several shots in one clip. Default: `false`. */
    multi_shot?: boolean;
    /** Manual or automatic shot split. */
    shot_type?: "customize" | "intelligence";
    /** Shot list; durations must add up to duration. 1 to 6 items. */
    multi_prompt?: ReadonlyArray<{
      /** Counts from 1. */
      index: number;
      /** Prompt. At most 512 characters. */
      prompt: string;
      /** Seconds. */
      duration: string;
    }>;
    /** Saved elements, cited as \<\<\<element_1\>\>\> in prompt. At most 3 items. */
    element_list?: ReadonlyArray<{
      /** Element id. */
      element_id: string;
    }>;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-v3-motion-control. @inline */
type KlingV3MotionControlInput = {
  /** Character appearance. 1 to 1 items. Formats jpg/jpeg/png, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Motion to transfer. 1 to 1 items. MaxMB 100, minSeconds 3, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Prompt. At most 2500 characters. */
  prompt?: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Model params. */
  model_params: {
    /** Facing source; image 10 s max, video 30 s max. */
    character_orientation: "image" | "video";
    /** One saved element, made from a video. At most 1 items. */
    element_list?: ReadonlyArray<{
      /** Element id. */
      element_id: string;
    }>;
    /** Keep sound. Default: `true`. */
    keep_sound?: boolean;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-v3-text-to-video. @inline */
type KlingV3TextToVideoInput = {
  /** May be empty with custom multi-shot. At most 2500 characters. */
  prompt: string;
  /** Negative prompt. */
  negative_prompt?: string;
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
  /** Aspect ratio. */
  aspect_ratio?: "16:9" | "9:16" | "1:1";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p" | "4k";
  /** Generate audio effects. Default: `"off"`. */
  sound?: "on" | "off";
  /** Model params. */
  model_params?: {
    /** Several shots in one clip. Default: `false`. */
    multi_shot?: boolean;
    /** Manual or automatic shot split. */
    shot_type?: "customize" | "intelligence";
    /** Shot list; durations must add up to duration. 1 to 6 items. */
    multi_prompt?: ReadonlyArray<{
      /** Counts from 1. */
      index: number;
      /** Prompt. At most 512 characters. */
      prompt: string;
      /** Seconds. */
      duration: string;
    }>;
    /** Watermark info. */
    watermark_info?: {
      /** Enabled. */
      enabled?: boolean;
    };
  };
};

/** The input of kling-v3-turbo-image-to-video. @inline */
type KlingV3TurboImageToVideoInput = {
  /** First frame; sets the aspect ratio. Formats jpg/jpeg/png, maxMB 50. */
  image_start: MediaInput;
  /** Prompt. At most 2500 characters. */
  prompt?: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
};

/** The input of kling-v3-turbo-text-to-video. @inline */
type KlingV3TurboTextToVideoInput = {
  /** Inline multi-shot: "镜头 index, seconds, text;" up to 6. At most 2500 characters. */
  prompt: string;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1";
  /** Seconds. 3 to 15. Default: `5`. */
  duration?: number;
};

/** The input of kling-v4-flash-image-to-video. @inline */
type KlingV4FlashImageToVideoInput = {
  /** First frame; sides 300 px or more. Formats jpg/jpeg/png, maxMB 10. */
  image_start: MediaInput;
  /** Prompt. At most 2500 characters. */
  prompt: string;
  /** Seconds. 3 to 20. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p";
};

/** The input of kling-v4-flash-reference-to-video. @inline */
type KlingV4FlashReferenceToVideoInput = {
  /** Cite inputs as \<\<\<image_1\>\>\>, \<\<\<video_1\>\>\>. At most 2500 characters. */
  prompt: string;
  /** 20 s in all; sides 720-2160 px; 24-60 fps. At most 5 items. Formats mp4/mov, maxMB 200, minSeconds 3, maxSeconds 20. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Subject, scene or style pictures. At most 10 items. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 3 to 20. Default: `5`. */
  duration?: number;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "21:9";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p";
};

/** The input of kling-v4-flash-text-to-video. @inline */
type KlingV4FlashTextToVideoInput = {
  /** Prompt. At most 2500 characters. */
  prompt: string;
  /** Seconds. 3 to 20. Default: `5`. */
  duration?: number;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "21:9";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p";
};

/** The input of kling-v4-flash-video-edit. @inline */
type KlingV4FlashVideoEditInput = {
  /** Cite inputs as \<\<\<image_1\>\>\>, \<\<\<video_1\>\>\>. At most 2500 characters. */
  prompt: string;
  /** Clip to edit; sides 720-2160 px; 24-60 fps. 1 to 1 items. Formats mp4/mov, maxMB 200, minSeconds 3, maxSeconds 20. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Style pictures. At most 10 items. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds; auto keeps the input length. 3 to 20. Default: `"auto"`. */
  duration?: number | "auto";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p";
};

/** The input of kling-v4-image-to-video. @inline */
type KlingV4ImageToVideoInput = {
  /** First frame; sides 300 px or more. Formats jpg/jpeg/png, maxMB 10. */
  image_start: MediaInput;
  /** Last frame. Formats jpg/jpeg/png, maxMB 10. */
  image_end?: MediaInput;
  /** In-between frames, spread evenly, in order. 0 to 8 items. */
  keyframes?: ReadonlyArray<{
    /** Image url. Formats jpg/jpeg/png, maxMB 10. */
    image_url: MediaInput;
  }>;
  /** Prompt. At most 2500 characters. */
  prompt: string;
  /** Seconds. 3 to 30. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
};

/** The input of kling-v4-reference-to-video. @inline */
type KlingV4ReferenceToVideoInput = {
  /** Cite inputs as \<\<\<image_1\>\>\>, \<\<\<video_1\>\>\>. At most 2500 characters. */
  prompt: string;
  /** 30 s in all; sides 720-2160 px; 24-60 fps. At most 5 items. Formats mp4/mov, maxMB 200, minSeconds 3, maxSeconds 30. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Subject, scene or style pictures. At most 10 items. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 3 to 30. Default: `5`. */
  duration?: number;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "21:9";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
};

/** The input of kling-v4-text-to-video. @inline */
type KlingV4TextToVideoInput = {
  /** Prompt. At most 2500 characters. */
  prompt: string;
  /** Seconds. 3 to 30. Default: `5`. */
  duration?: number;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "21:9";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
};

/** The input of kling-v4-video-edit. @inline */
type KlingV4VideoEditInput = {
  /** Cite inputs as \<\<\<image_1\>\>\>, \<\<\<video_1\>\>\>. At most 2500 characters. */
  prompt: string;
  /** Clip to edit; sides 720-2160 px; 24-60 fps. 1 to 1 items. Formats mp4/mov, maxMB 200, minSeconds 3, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Style pictures. At most 10 items. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds; auto keeps the input length. 3 to 30. Default: `"auto"`. */
  duration?: number | "auto";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
};

/** The input of minimax-h3-image-to-video. @inline */
type MinimaxH3ImageToVideoInput = {
  /** Prompt. 1 to 7000 characters. */
  prompt: string;
  /** First frame. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. */
  image_start?: MediaInput;
  /** Last frame. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. */
  image_end?: MediaInput;
  /** Seconds. 4 to 15. Default: `4`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "768p" | "2k";
};

/** The input of minimax-h3-max-image-to-video. @inline */
type MinimaxH3MaxImageToVideoInput = {
  /** Prompt. 1 to 7000 characters. */
  prompt: string;
  /** First frame. At least 1 characters. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. */
  image_start: MediaInput;
  /** Last frame. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. */
  image_end?: MediaInput;
  /** Seconds. 5 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "480p" | "768p";
};

/** The input of minimax-h3-max-reference-to-video. @inline */
type MinimaxH3MaxReferenceToVideoInput = {
  /** Cite inputs as Image 1, Video 1, Audio 1. 1 to 7000 characters. */
  prompt: string;
  /** 12 references max across all kinds; two images free. At most 9 items. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. Default: `[]`. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** 15 seconds in total; input time is billed. At most 3 items. Formats mp4/mov, maxMB 50, minSeconds 2, maxSeconds 15. Default: `[]`. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** 15 seconds in total; not billed. At most 3 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 15. Default: `[]`. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 5 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "480p" | "768p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "21:9" | "4:3" | "1:1" | "3:4" | "9:16";
};

/** The input of minimax-h3-max-text-to-video. @inline */
type MinimaxH3MaxTextToVideoInput = {
  /** Prompt. 1 to 7000 characters. */
  prompt: string;
  /** Seconds. 5 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "480p" | "768p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "21:9" | "4:3" | "1:1" | "3:4" | "9:16";
};

/** The input of minimax-h3-max-turbo-image-to-video. @inline */
type MinimaxH3MaxTurboImageToVideoInput = {
  /** Prompt. 1 to 7000 characters. */
  prompt: string;
  /** First frame. At least 1 characters. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. */
  image_start: MediaInput;
  /** Last frame. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. */
  image_end?: MediaInput;
  /** Seconds. 5 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "480p" | "768p";
};

/** The input of minimax-h3-max-turbo-text-to-video. @inline */
type MinimaxH3MaxTurboTextToVideoInput = {
  /** Prompt. 1 to 7000 characters. */
  prompt: string;
  /** Seconds. 5 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "480p" | "768p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "21:9" | "4:3" | "1:1" | "3:4" | "9:16";
};

/** The input of minimax-h3-reference-to-video. @inline */
type MinimaxH3ReferenceToVideoInput = {
  /** Cite inputs as Image 1, Video 1, Audio 1. 1 to 7000 characters. */
  prompt: string;
  /** 12 references max across all kinds. At most 9 items. Formats jpg/jpeg/png/webp/heic/heif, maxMB 30. Default: `[]`. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** 15 seconds in total; input time is billed. At most 3 items. Formats mp4/mov, maxMB 50, minSeconds 2, maxSeconds 15. Default: `[]`. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** 15 seconds in total; not billed. At most 3 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 15. Default: `[]`. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `4`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "768p" | "2k";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "21:9" | "4:3" | "1:1" | "3:4" | "9:16";
};

/** The input of minimax-h3-text-to-video. @inline */
type MinimaxH3TextToVideoInput = {
  /** Prompt. 1 to 7000 characters. */
  prompt: string;
  /** Seconds. 4 to 15. Default: `4`. */
  duration?: number;
  /** Resolution. Default: `"768p"`. */
  quality?: "768p" | "2k";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "21:9" | "4:3" | "1:1" | "3:4" | "9:16";
};

/** The input of MiniMax-Hailuo-02. @inline */
type MiniMaxHailuo02Input = {
  /** Bracketed camera moves allowed, e.g. [Pan left]. At most 2000 characters. */
  prompt?: string;
  /** First frame, then last frame. At most 2 items. Formats jpg/jpeg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"768p"`. */
  quality?: "512p" | "768p" | "1080p";
  /** Seconds. Default: `6`. */
  duration?: 6 | 10;
  /** Model params. */
  model_params?: {
    /** Automatic prompt rewriting. Default: `true`. */
    prompt_optimizer?: boolean;
    /** Quicker prompt rewriting. Default: `false`. */
    fast_pretreatment?: boolean;
  };
};

/** The input of MiniMax-Hailuo-2.3. @inline */
type MiniMaxHailuo23Input = {
  /** Bracketed camera moves allowed, e.g. [Pan left]. At most 2000 characters. */
  prompt: string;
  /** Source image to animate. At most 1 items. Formats jpg/jpeg/png/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"768p"`. */
  quality?: "768p" | "1080p";
  /** Seconds. Default: `6`. */
  duration?: 6 | 10;
  /** Model params. */
  model_params?: {
    /** Automatic prompt rewriting. Default: `true`. */
    prompt_optimizer?: boolean;
    /** Quicker prompt rewriting. Default: `false`. */
    fast_pretreatment?: boolean;
  };
};

/** The input of MiniMax-Hailuo-2.3-Fast. @inline */
type MiniMaxHailuo23FastInput = {
  /** Bracketed camera moves allowed, e.g. [Pan left]. At most 2000 characters. */
  prompt?: string;
  /** Source image to animate. 1 to 1 items. Formats jpg/jpeg/png/webp, maxMB 20. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"768p"`. */
  quality?: "768p" | "1080p";
  /** Seconds. Default: `6`. */
  duration?: 6 | 10;
  /** Model params. */
  model_params?: {
    /** Automatic prompt rewriting. Default: `true`. */
    prompt_optimizer?: boolean;
  };
};

/** The input of omnihuman-1.5. @inline */
type Omnihuman15Input = {
  /** Driving track; its length, rounded up, sets the bill. Formats mp3/wav, maxSeconds 35. */
  audio_url: MediaInput;
  /** Portrait of the speaker. At most 1 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Languages: zh, en, ja, ko, es-MX, id. */
  prompt?: string;
  /** Trade quality for speed. Default: `false`. */
  pe_fast_mode?: boolean;
  /** Masks choosing what moves; sized like the portrait. */
  mask_url?: ReadonlyArray<MediaInput>;
  /** Seed. */
  seed?: number;
  /** Confirm a person is pictured first. Default: `false`. */
  subject_check?: boolean;
  /** Derive the mask; mask_url overrides it. Default: `false`. */
  auto_mask?: boolean;
};

/** The input of seedance-1.5-pro. @inline */
type Seedance15ProInput = {
  /** Limit also documented as 2000 tokens. At most 2000 characters. */
  prompt: string;
  /** First frame, last frame; sides 300-6000 px; ratio 0.4-2.5. At most 2 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 12. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; raises the price. Default: `true`. */
  generate_audio?: boolean;
};

/** The input of seedance-2.0-fast-image-to-video. @inline */
type Seedance20FastImageToVideoInput = {
  /** Up to 10000 tokens. */
  prompt: string;
  /** First frame, last frame; sides 300-6000 px; ratio 0.4-2.5. 1 to 2 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-fast-reference-to-video. @inline */
type Seedance20FastReferenceToVideoInput = {
  /** Up to 10000 tokens; cite inputs as \@image1, \@video1, \@audio1. */
  prompt: string;
  /** Sides 300-6000 px; ratio 0.4-2.5. At most 9 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** 15 s combined at most; 24-60 fps; input seconds billed. At most 3 items. Formats mp4/mov, maxMB 50, minSeconds 2, maxSeconds 15. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** 15 s combined at most. At most 3 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 15. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-fast-text-to-video. @inline */
type Seedance20FastTextToVideoInput = {
  /** Up to 10000 tokens. */
  prompt: string;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
  /** Model params. */
  model_params?: {
    /** Online lookups; billed per search made. Default: `false`. */
    web_search?: boolean;
  };
};

/** The input of seedance-2.0-image-to-video. @inline */
type Seedance20ImageToVideoInput = {
  /** Up to 10000 tokens. */
  prompt: string;
  /** First frame, last frame; sides 300-6000 px; ratio 0.4-2.5. 1 to 2 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-mini-image-to-video. @inline */
type Seedance20MiniImageToVideoInput = {
  /** Up to 10000 tokens. */
  prompt: string;
  /** First frame, last frame; sides 300-6000 px; ratio 0.4-2.5. 1 to 2 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-mini-reference-to-video. @inline */
type Seedance20MiniReferenceToVideoInput = {
  /** Up to 10000 tokens; cite inputs as \@image1, \@video1, \@audio1. */
  prompt: string;
  /** Sides 300-6000 px; ratio 0.4-2.5. At most 9 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** 15 s combined at most; 24-60 fps; input seconds billed. At most 3 items. Formats mp4/mov, maxMB 50, minSeconds 2, maxSeconds 15. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** 15 s combined at most. At most 3 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 15. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-mini-text-to-video. @inline */
type Seedance20MiniTextToVideoInput = {
  /** Up to 10000 tokens. */
  prompt: string;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-reference-to-video. @inline */
type Seedance20ReferenceToVideoInput = {
  /** Up to 10000 tokens; cite inputs as \@image1, \@video1, \@audio1. */
  prompt: string;
  /** Sides 300-6000 px; ratio 0.4-2.5. At most 9 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** 15 s combined at most; 24-60 fps; input seconds billed. At most 3 items. Formats mp4/mov, maxMB 50, minSeconds 2, maxSeconds 15. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** 15 s combined at most. At most 3 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 15. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
};

/** The input of seedance-2.0-text-to-video. @inline */
type Seedance20TextToVideoInput = {
  /** Up to 10000 tokens. */
  prompt: string;
  /** Seconds. 4 to 15. Default: `5`. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack; free. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and costs 1.1x. Default: `true`. */
  content_filter?: boolean;
  /** Model params. */
  model_params?: {
    /** Online lookups; billed per search made. Default: `false`. */
    web_search?: boolean;
  };
};

/** The input of seedance-2.5-draft-to-video. @inline */
type Seedance25DraftToVideoInput = {
  /** Own completed draft task, before its draft_expires_at. */
  source_task_id: string;
  /** Resolution. Default: `"1080p"`. */
  quality?: "1080p" | "4k";
  /** Container; mp4 is 10-bit HEVC from 1080p up. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-flash-image-to-video. @inline */
type Seedance25FlashImageToVideoInput = {
  /** 10000 tokens at most. */
  prompt: string;
  /** First frame, then last frame; sides 300-6000 px. 1 to 2 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds; -1 is automatic, charged by real length. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mov suits colour grading. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-flash-reference-to-video. @inline */
type Seedance25FlashReferenceToVideoInput = {
  /** Cite \@image1, \@video1, \@audio1; 10000 tokens at most. */
  prompt: string;
  /** Reference pictures; sides 300-6000 px. 1 to 10 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Motion references, billed; 30 s in all. 1 to 5 items. Formats mp4/mov, maxMB 200, minSeconds 2, maxSeconds 30. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Music, effects or voice; 30 s in all. 1 to 5 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds; -1 is automatic, and needed for edit-like prompts. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Edit-like or extend-like prompts fail later unless adaptive. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mov suits colour grading. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-flash-text-to-video. @inline */
type Seedance25FlashTextToVideoInput = {
  /** 10000 tokens at most. */
  prompt: string;
  /** Seconds; -1 is automatic, charged by real length. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mov suits colour grading. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
  /** Model params. */
  model_params?: {
    /** Each search is charged. Default: `false`. */
    web_search?: boolean;
  };
};

/** The input of seedance-2.5-flash-video-edit. @inline */
type Seedance25FlashVideoEditInput = {
  /** Must ask for an edit; 10000 tokens at most. */
  prompt: string;
  /** First is edited; billed; 30 s in all. 1 to 5 items. Formats mp4/mov, maxMB 200, minSeconds 4, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Reference pictures; sides 300-6000 px. 1 to 10 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Music, effects or voice; 30 s in all. 1 to 5 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** As long as the source clip. Default: `-1`. */
  duration?: -1;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mov suits colour grading. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-flash-video-extend. @inline */
type Seedance25FlashVideoExtendInput = {
  /** Must ask for an extension; 10000 tokens at most. */
  prompt: string;
  /** First is extended; billed; 30 s in all. 1 to 5 items. Formats mp4/mov, maxMB 200, minSeconds 2, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Reference pictures; sides 300-6000 px. 1 to 10 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Music, effects or voice; 30 s in all. 1 to 5 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds; -1 is automatic, charged by real length. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mov suits colour grading. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-image-to-video. @inline */
type Seedance25ImageToVideoInput = {
  /** 10000 tokens at most. */
  prompt: string;
  /** First frame, then last frame; sides 300-6000 px. 1 to 2 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Seconds; -1 is automatic, charged by real length. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution; default becomes 480p for a draft. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** 480p preview; finish it with seedance-2.5-draft-to-video. Default: `false`. */
  draft?: boolean;
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mp4 is 10-bit HEVC from 1080p up. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-reference-to-video. @inline */
type Seedance25ReferenceToVideoInput = {
  /** Cite \@image1, \@video1, \@audio1; 10000 tokens at most. */
  prompt: string;
  /** Reference pictures; sides 300-6000 px. 1 to 30 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Motion references, billed; 30 s in all. 1 to 10 items. Formats mp4/mov, maxMB 200, minSeconds 2, maxSeconds 30. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Music, effects or voice; 30 s in all. 1 to 10 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds; -1 is automatic, and needed for edit-like prompts. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution; default becomes 480p for a draft. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** 480p preview; finish it with seedance-2.5-draft-to-video. Default: `false`. */
  draft?: boolean;
  /** Edit-like or extend-like prompts fail later unless adaptive. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mp4 is 10-bit HEVC from 1080p up. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-text-to-video. @inline */
type Seedance25TextToVideoInput = {
  /** 10000 tokens at most. */
  prompt: string;
  /** Seconds; -1 is automatic, charged by real length. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution; default becomes 480p for a draft. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** 480p preview; finish it with seedance-2.5-draft-to-video. Default: `false`. */
  draft?: boolean;
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4" | "21:9" | "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mp4 is 10-bit HEVC from 1080p up. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
  /** Model params. */
  model_params?: {
    /** Each search is charged. Default: `false`. */
    web_search?: boolean;
  };
};

/** The input of seedance-2.5-video-edit. @inline */
type Seedance25VideoEditInput = {
  /** Must ask for an edit; 10000 tokens at most. */
  prompt: string;
  /** First is edited; billed; 30 s in all. 1 to 10 items. Formats mp4/mov, maxMB 200, minSeconds 4, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Reference pictures; sides 300-6000 px. 1 to 30 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Music, effects or voice; 30 s in all. 1 to 10 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Length follows the input clip. Default: `-1`. */
  duration?: -1;
  /** Resolution; default becomes 480p for a draft. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** 480p preview; finish it with seedance-2.5-draft-to-video. Default: `false`. */
  draft?: boolean;
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mp4 is 10-bit HEVC from 1080p up. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of seedance-2.5-video-extend. @inline */
type Seedance25VideoExtendInput = {
  /** Must ask for an extension; 10000 tokens at most. */
  prompt: string;
  /** First is extended; billed; 30 s in all. 1 to 10 items. Formats mp4/mov, maxMB 200, minSeconds 2, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Reference pictures; sides 300-6000 px. 1 to 30 items. Formats jpeg/png/webp, maxMB 30. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Music, effects or voice; 30 s in all. 1 to 10 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Seconds; -1 is automatic, charged by real length. 4 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution; default becomes 480p for a draft. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p" | "4k";
  /** 480p preview; finish it with seedance-2.5-draft-to-video. Default: `false`. */
  draft?: boolean;
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** False loosens moderation and multiplies price by 1.1. Default: `true`. */
  content_filter?: boolean;
  /** Container; mp4 is 10-bit HEVC from 1080p up. Default: `"mp4"`. */
  output_format?: "mp4" | "mov";
};

/** The input of sora-2-preview. @inline */
type Sora2PreviewInput = {
  /** Limit also documented as 5000 tokens. At most 5000 characters. */
  prompt: string;
  /** Aspect ratio. */
  aspect_ratio?: "1280x720" | "720x1280" | "16:9" | "9:16";
  /** Seconds. Default: `4`. */
  duration?: 4 | 8 | 12;
  /** No real people; pixel size must equal the output. At most 1 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of sora-2-pro-preview. @inline */
type Sora2ProPreviewInput = {
  /** Limit also documented as 5000 tokens. At most 5000 characters. */
  prompt: string;
  /** Aspect ratio. */
  aspect_ratio?: "16:9" | "9:16";
  /** Seconds. */
  duration?: 4 | 8 | 12;
  /** Resolution; 1080p costs 1.667x. */
  quality?: "720p" | "1080p";
  /** No real people. At most 1 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
};

/** The input of tencent-video-upscale. @inline */
type TencentVideoUpscaleInput = {
  /** Source clip, short side at most 2160 px. 1 to 1 items. Formats mp4/mov, maxSeconds 60. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Enhancement preset; any letter case. Default: `"realistic"`. */
  mode?: "realistic" | "REALISTIC" | "realistic_distant" | "REALISTIC_DISTANT" | "animation" | "ANIMATION" | "animation_distant" | "ANIMATION_DISTANT" | "face_fidelity" | "FACE_FIDELITY" | "detail_boost" | "DETAIL_BOOST" | "soft" | "SOFT";
  /** Output resolution; refused when below the source. Default: `"1080p"`. */
  quality?: "720p" | "1080p" | "2k" | "4k";
  /** Model params. */
  model_params?: {
    /** Frame rate ceiling, never adds frames. Default: `"source"`. */
    max_fps?: "source" | "30" | "60" | "120" | 30 | 60 | 120;
  };
};

/** The input of topaz-video-upscale. @inline */
type TopazVideoUpscaleInput = {
  /** Source clip; its length is billed. 1 to 1 items. Formats mp4, maxMB 50. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Size multiplier, affects price; unknown values become 2. Default: `"2"`. */
    upscale_factor?: "1" | "2" | "4" | 1 | 2 | 4;
  };
};

/** The input of veo-3.1-fast-generate-preview. @inline */
type Veo31FastGeneratePreviewInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** First and last frame, or reference pictures. At most 3 items. MaxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Mode; REFERENCE takes no advanced options besides generate_audio. */
  generation_type?: "TEXT" | "FIRST&LAST" | "REFERENCE";
  /** Aspect ratio. */
  aspect_ratio?: "auto" | "16:9" | "9:16";
  /** Soundtrack, costs more. Default: `true`. */
  generate_audio?: boolean;
  /** Seconds. Default: `4`. */
  duration?: 4 | 6 | 8;
  /** Video count. 1 to 4. Default: `1`. */
  n?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p" | "4k";
  /** Seed. 1 to 4294967295. */
  seed?: number;
  /** Negative prompt. */
  negative_prompt?: string;
  /** Whether people and faces may appear. Default: `"allow_adult"`. */
  person_generation?: "allow_adult" | "dont_allow";
  /** Input picture fitting, image-to-video only. Default: `"pad"`. */
  resize_mode?: "pad" | "crop";
};

/** The input of veo-3.1-generate-preview. @inline */
type Veo31GeneratePreviewInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** First and last frame, or reference pictures. At most 3 items. MaxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Mode; REFERENCE takes no advanced options besides generate_audio. */
  generation_type?: "TEXT" | "FIRST&LAST" | "REFERENCE";
  /** Aspect ratio. */
  aspect_ratio?: "auto" | "16:9" | "9:16";
  /** Soundtrack, costs more. Default: `true`. */
  generate_audio?: boolean;
  /** Seconds. Default: `4`. */
  duration?: 4 | 6 | 8;
  /** Video count. 1 to 4. Default: `1`. */
  n?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p" | "4k";
  /** Seed. 1 to 4294967295. */
  seed?: number;
  /** Negative prompt. */
  negative_prompt?: string;
  /** Whether people and faces may appear. Default: `"allow_adult"`. */
  person_generation?: "allow_adult" | "dont_allow";
  /** Input picture fitting, image-to-video only. Default: `"pad"`. */
  resize_mode?: "pad" | "crop";
};

/** The input of veo-3.1-lite-generate-preview. @inline */
type Veo31LiteGeneratePreviewInput = {
  /** 2000 tokens at most. */
  prompt: string;
  /** First frame, then last frame. At most 2 items. Formats jpg/jpeg/png, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Mode; inferred from picture count when left out. */
  generation_type?: "TEXT" | "FIRST&LAST";
  /** Aspect ratio. */
  aspect_ratio?: "auto" | "16:9" | "9:16";
  /** Soundtrack, costs more. Default: `true`. */
  generate_audio?: boolean;
  /** Seconds. Default: `4`. */
  duration?: 4 | 6 | 8;
  /** Video count. 1 to 4. Default: `1`. */
  n?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seed. 1 to 4294967295. */
  seed?: number;
  /** Negative prompt. */
  negative_prompt?: string;
  /** Whether people and faces may appear. Default: `"allow_adult"`. */
  person_generation?: "allow_adult" | "dont_allow";
  /** Input picture fitting; refused without a picture. Default: `"pad"`. */
  resize_mode?: "pad" | "crop";
};

/** The input of veo3.1-fast-beta. @inline */
type Veo31FastBetaInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "auto" | "16:9" | "9:16";
  /** First and last frame, or reference pictures. At most 3 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p";
  /** Mode; inferred from picture count when left out. */
  generation_type?: "TEXT" | "FIRST&LAST" | "REFERENCE";
  /** Translate prompt into English. Default: `true`. */
  enhance_prompt?: boolean;
};

/** The input of veo3.1-pro-beta. @inline */
type Veo31ProBetaInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"auto"`. */
  aspect_ratio?: "auto" | "16:9" | "9:16";
  /** First frame, then last frame. At most 2 items. Formats jpg/jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p";
  /** Mode; inferred from picture count when left out. */
  generation_type?: "TEXT" | "FIRST&LAST";
  /** Translate prompt into English. Default: `true`. */
  enhance_prompt?: boolean;
};

/** The input of videoretalk. @inline */
type VideoretalkInput = {
  /** Clip showing a face; mp4, mov, others; 2-300 s advised. */
  video_url: MediaInput;
  /** Speech to lip-sync; wav, mp3, m4a, others. */
  audio_url: MediaInput;
  /** Picks the speaker among several faces. */
  ref_image_url?: MediaInput;
  /** Lengthen video to audio; otherwise the shorter one wins. Default: `false`. */
  video_extension?: boolean;
  /** Face match strictness. 120 to 200. Default: `170`. */
  query_face_threshold?: number;
};

/** The input of wan2.5-image-to-video. @inline */
type Wan25ImageToVideoInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** Seconds. */
  duration?: 5 | 10;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** First frame; sides 360-2000 px, no transparency. At most 1 items. Formats jpeg/jpg/png/bmp/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Automatic prompt rewriting. Default: `true`. */
  prompt_extend?: boolean;
};

/** The input of wan2.5-text-to-video. @inline */
type Wan25TextToVideoInput = {
  /** 2000 limit is described as tokens. At most 2000 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Seconds. */
  duration?: 5 | 10;
  /** Automatic prompt rewriting. Default: `true`. */
  prompt_extend?: boolean;
};

/** The input of wan2.6-image-to-video. @inline */
type Wan26ImageToVideoInput = {
  /** Prompt. At most 1500 characters. */
  prompt: string;
  /** Seconds. 2 to 15. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** First frame; sides 360-2000 px, no transparency. At most 1 items. Formats jpeg/jpg/png/bmp/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Automatic prompt rewriting. Default: `true`. */
  prompt_extend?: boolean;
  /** Model params. */
  model_params?: {
    /** One take or cuts; ignored without prompt_extend. Default: `"single"`. */
    shot_type?: "single" | "multi";
  };
  /** Soundtrack, trimmed to the video length. Formats mp3, maxMB 15, minSeconds 3, maxSeconds 30. */
  audio_url?: MediaInput;
};

/** The input of wan2.6-image-to-video-flash. @inline */
type Wan26ImageToVideoFlashInput = {
  /** Prompt. At most 1500 characters. */
  prompt: string;
  /** Seconds. 2 to 15. */
  duration?: number;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** First frame; sides 360-2000 px, no transparency. At most 1 items. Formats jpeg/jpg/png/bmp/webp, maxMB 10. */
  image_urls: ReadonlyArray<MediaInput>;
  /** Automatic prompt rewriting. Default: `true`. */
  prompt_extend?: boolean;
  /** Model params. */
  model_params?: {
    /** One take or cuts; ignored without prompt_extend. Default: `"single"`. */
    shot_type?: "single" | "multi";
  };
  /** Soundtrack, trimmed to the video length. Formats mp3, maxMB 15, minSeconds 3, maxSeconds 30. */
  audio_url?: MediaInput;
  /** Soundtrack, costs more. Default: `true`. */
  generate_audio?: boolean;
};

/** The input of wan2.6-reference-video. @inline */
type Wan26ReferenceVideoInput = {
  /** Prompt. At most 1500 characters. */
  prompt: string;
  /** Character look and voice; at most 5 input seconds billed. At most 3 items. Formats mp4/mov, maxMB 100, minSeconds 2, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seconds. 2 to 10. */
  duration?: number;
  /** Model params. */
  model_params?: {
    /** One take or cuts. Default: `"single"`. */
    shot_type?: "single" | "multi";
  };
};

/** The input of wan2.6-reference-video-flash. @inline */
type Wan26ReferenceVideoFlashInput = {
  /** Prompt. At most 1500 characters. */
  prompt: string;
  /** Character look and voice; at most 5 input seconds billed. At most 3 items. Formats mp4/mov, maxMB 100, minSeconds 2, maxSeconds 30. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seconds. 2 to 10. */
  duration?: number;
  /** Model params. */
  model_params?: {
    /** One take or cuts. Default: `"single"`. */
    shot_type?: "single" | "multi";
  };
  /** Soundtrack, costs more. Default: `true`. */
  generate_audio?: boolean;
};

/** The input of wan2.6-text-to-video. @inline */
type Wan26TextToVideoInput = {
  /** Prompt. At most 1500 characters. */
  prompt: string;
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Seconds. 2 to 15. */
  duration?: number;
  /** Automatic prompt rewriting. Default: `true`. */
  prompt_extend?: boolean;
  /** Model params. */
  model_params?: {
    /** One take or cuts; ignored without prompt_extend. Default: `"single"`. */
    shot_type?: "single" | "multi";
  };
  /** Soundtrack, trimmed to the video length. Formats mp3, maxMB 15, minSeconds 3, maxSeconds 30. */
  audio_url?: MediaInput;
};

/** The input of wan2.7-image-to-video. @inline */
type Wan27ImageToVideoInput = {
  /** Inferred from supplied media when left out. */
  generation_mode?: "first_frame" | "first_last_frame" | "video_continuation";
  /** Longer text is cut, not refused. At most 5000 characters. */
  prompt?: string;
  /** Longer text is cut, not refused. At most 500 characters. */
  negative_prompt?: string;
  /** First frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_start?: MediaInput;
  /** Last frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_end?: MediaInput;
  /** Clip to continue; sides 240-4096 px. At most 1 items. Formats mp4/mov, maxMB 100, minSeconds 2, maxSeconds 10. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Driving audio, lip-sync. 1 to 1 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Total seconds, input clip included; never below its length. 2 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
  /** Automatic prompt rewriting. Default: `false`. */
  prompt_extend?: boolean;
};

/** The input of wan2.7-reference-video. @inline */
type Wan27ReferenceVideoInput = {
  /** Cite inputs as Image 1, Video 1; excess is cut. At most 5000 characters. */
  prompt: string;
  /** Longer text is cut, not refused. At most 500 characters. */
  negative_prompt?: string;
  /** First frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_start?: MediaInput;
  /** Subjects or scenery; five in all with video_urls. At most 5 items. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Subject clips; five in all with image_urls. At most 5 items. Formats mp4/mov, maxMB 100, minSeconds 1, maxSeconds 30. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Voices by position, videos first; voice_bindings overrides. At most 5 items. Formats wav/mp3, maxMB 15, minSeconds 1, maxSeconds 10. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Maps imageN or videoN to voice URL, five at most. Formats wav/mp3, maxMB 15, minSeconds 1, maxSeconds 10. */
    voice_bindings?: Readonly<Record<string, MediaInput>>;
  };
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** No effect when image_start is given. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Seconds. 2 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
  /** Automatic prompt rewriting. Default: `false`. */
  prompt_extend?: boolean;
};

/** The input of wan2.7-text-to-video. @inline */
type Wan27TextToVideoInput = {
  /** Longer text is cut, not refused. At most 5000 characters. */
  prompt: string;
  /** Longer text is cut, not refused. At most 500 characters. */
  negative_prompt?: string;
  /** Driving audio, lip-sync. 1 to 1 items. Formats wav/mp3, maxMB 15, minSeconds 2, maxSeconds 30. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Aspect ratio. Default: `"16:9"`. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Seconds. 2 to 15. Default: `5`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
  /** Automatic prompt rewriting. Default: `false`. */
  prompt_extend?: boolean;
};

/** The input of wan2.7-video-edit. @inline */
type Wan27VideoEditInput = {
  /** Longer text is cut, not refused. At most 5000 characters. */
  prompt?: string;
  /** Longer text is cut, not refused. At most 500 characters. */
  negative_prompt?: string;
  /** Clip to edit; sides 240-4096 px. 1 to 1 items. Formats mp4/mov, maxMB 100, minSeconds 2, maxSeconds 10. */
  video_urls: ReadonlyArray<MediaInput>;
  /** Pictures guiding the edit; sides 240-8000 px. At most 4 items. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Keep original sound. Default: `false`. */
  keep_original_sound?: boolean;
  /** Resolution. Default: `"720p"`. */
  quality?: "720p" | "1080p";
  /** Follows the input clip when left out. */
  aspect_ratio?: "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** 0 keeps input length; 2-10 trims to those seconds. 0 to 10. Default: `0`. */
  duration?: number;
  /** Seed. 1 to 2147483647. */
  seed?: number;
  /** Automatic prompt rewriting. Default: `false`. */
  prompt_extend?: boolean;
};

/** The input of wan3.0-image-to-video. @inline */
type Wan30ImageToVideoInput = {
  /** Cut after 20000 characters, not refused. */
  prompt?: string;
  /** First frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_start: MediaInput;
  /** Last frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_end?: MediaInput;
  /** Seconds; -1 is automatic and reserves 30 seconds. 2 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of wan3.0-prime-image-to-video. @inline */
type Wan30PrimeImageToVideoInput = {
  /** Cut after 20000 characters, not refused. */
  prompt?: string;
  /** First frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_start: MediaInput;
  /** Last frame; sides 240-8000 px, no transparency. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_end?: MediaInput;
  /** Seconds; -1 is automatic and reserves 30 seconds. 2 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of wan3.0-prime-reference-video. @inline */
type Wan30PrimeReferenceVideoInput = {
  /** Cite Image 1, Video 1; cut after 20000 characters. */
  prompt?: string;
  /** Subjects or scenery; sides 240-8000 px. At most 10 items. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Billed; 15 s in all; 30 s including output. At most 5 items. Formats mp4/mov, maxMB 100, minSeconds 1, maxSeconds 15. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Cited as Audio 1; 15 s in all; free. At most 5 items. Formats wav/mp3, maxMB 15, minSeconds 1, maxSeconds 15. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Source document, 50 pages at most. Formats docx/doc/xlsx/xls/pptx/ppt/pdf/txt/key/pages/numbers/md, maxMB 100. */
    file_url?: string;
    /** Source web page, must be public. */
    link_url?: string;
  };
  /** Seconds; -1 is automatic and reserves 30 seconds. 2 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of wan3.0-prime-text-to-video. @inline */
type Wan30PrimeTextToVideoInput = {
  /** Cut after 20000 characters, not refused. */
  prompt: string;
  /** Seconds; -1 is automatic and reserves 30 seconds. 2 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of wan3.0-reference-video. @inline */
type Wan30ReferenceVideoInput = {
  /** Cite Image 1, Video 1; cut after 20000 characters. */
  prompt?: string;
  /** Subjects or scenery; sides 240-8000 px. At most 10 items. Formats jpeg/jpg/png/bmp/webp, maxMB 20. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Billed; 15 s in all; 30 s including output. At most 5 items. Formats mp4/mov, maxMB 100, minSeconds 1, maxSeconds 15. */
  video_urls?: ReadonlyArray<MediaInput>;
  /** Cited as Audio 1; 15 s in all; free. At most 5 items. Formats wav/mp3, maxMB 15, minSeconds 1, maxSeconds 15. */
  audio_urls?: ReadonlyArray<MediaInput>;
  /** Model params. */
  model_params?: {
    /** Source document, 50 pages at most. Formats docx/doc/xlsx/xls/pptx/ppt/pdf/txt/key/pages/numbers/md, maxMB 100. */
    file_url?: string;
    /** Source web page, must be public. */
    link_url?: string;
  };
  /** Seconds; -1 is automatic and reserves 30 seconds. 2 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of wan3.0-text-to-video. @inline */
type Wan30TextToVideoInput = {
  /** Cut after 20000 characters, not refused. */
  prompt: string;
  /** Seconds; -1 is automatic and reserves 30 seconds. 2 to 30. Default: `5`. */
  duration?: -1 | number;
  /** Resolution. Default: `"720p"`. */
  quality?: "480p" | "720p" | "1080p";
  /** Aspect ratio. Default: `"adaptive"`. */
  aspect_ratio?: "adaptive" | "16:9" | "9:16" | "1:1" | "4:3" | "3:4";
  /** Soundtrack, same price either way. Default: `true`. */
  generate_audio?: boolean;
  /** Seed. 0 to 2147483647. */
  seed?: number;
};

/** The input of doubao-seed-audio-1-0. @inline */
type DoubaoSeedAudio10Input = {
  /** \@audio1, \@audio2 point at audio_references entries. At most 1500 characters. */
  prompt: string;
  /** Preset voice ids or clip URLs for cloning; mixable. At most 3 items. Formats wav/mp3/pcm/ogg_opus, maxMB 10, maxSeconds 30. */
  audio_references?: ReadonlyArray<MediaInput>;
  /** Picture that sets the mood. At most 1 items. Formats jpeg/png/webp, maxMB 10. */
  image_urls?: ReadonlyArray<MediaInput>;
  /** Format. Default: `"wav"`. */
  format?: "wav" | "mp3" | "pcm" | "ogg_opus";
  /** Hz. Default: `24000`. */
  sample_rate?: 8000 | 16000 | 24000 | 32000 | 44100 | 48000;
  /** Speed factor. 0.5 to 2. Default: `1`. */
  speech_rate?: number;
  /** Volume factor. 0.5 to 2. Default: `1`. */
  loudness_rate?: number;
  /** Pitch shift in semitones. -12 to 12. Default: `0`. */
  pitch_rate?: number;
};

/** The input of qwen-audio-3.1-tts-flash. @inline */
type QwenAudio31TtsFlashInput = {
  /** Text to speak, not blank; bracketed emotion tags allowed. At most 5000 characters. */
  prompt?: string;
  /** Alias of prompt; must be equal when both are sent. At most 5000 characters. */
  input?: string;
  /** Built-in name or voice-enrollment result; exact case. Default: `"longanhuan_v3.1"`. */
  voice?: string;
  /** Audio file type. Default: `"mp3"`. */
  response_format?: "mp3" | "wav" | "opus";
  /** Alias of response_format. */
  format?: "mp3" | "wav" | "opus";
  /** Hz. Default: `24000`. */
  sample_rate?: 8000 | 12000 | 16000 | 22050 | 24000 | 44100 | 48000 | null;
  /** Volume. 0 to 100. Default: `50`. */
  volume?: number;
  /** Speed factor. 0.5 to 2. Default: `1`. */
  speech_rate?: number;
  /** Alters speed too; ignored unless speech_rate is 1. 0.5 to 2. Default: `1`. */
  pitch?: number;
  /** Delivery, emotion, dialect; Han characters count double. At most 100 characters. */
  instruction?: string;
  /** Detected when left out. */
  language?: "zh" | "en" | "fr" | "de" | "ja" | "ko" | "ru" | "pt" | "th" | "id" | "vi" | "es" | "it" | "ms" | "fil" | "ar";
  /** Enable ssml. Default: `false`. */
  enable_ssml?: boolean;
  /** Pronunciation fixes; 200 pairs in all. */
  hot_fix?: {
    /** Objects mapping a word to pinyin. At least 1 items. */
    pronunciation?: ReadonlyArray<Readonly<Record<string, unknown>>>;
    /** Objects mapping a word to its substitute. At least 1 items. */
    replace?: ReadonlyArray<Readonly<Record<string, unknown>>>;
  };
  /** Hidden AI watermark. Default: `false`. */
  enable_aigc_tag?: boolean;
};

/** The input of qwen-voice-design. @inline */
type QwenVoiceDesignInput = {
  /** How the voice should sound; zh or en. At most 2048 characters. */
  voice_prompt: string;
  /** Spoken in the sample. At most 1024 characters. */
  preview_text: string;
  /** Becomes part of the new voice name. At most 16 characters. */
  preferred_name: string;
  /** Language. Default: `"zh"`. */
  language?: "zh" | "en" | "ja" | "ko" | "de" | "fr" | "it" | "ru" | "pt" | "es";
  /** Hz. Default: `24000`. */
  sample_rate?: 8000 | 16000 | 24000 | 48000;
  /** Encoding of the sample. Default: `"wav"`. */
  response_format?: "pcm" | "wav" | "mp3" | "opus";
  /** Binds the voice; only the default can synthesize here. Default: `"qwen3-tts-vd-2026-01-26"`. */
  target_model?: "qwen3-tts-vd-2026-01-26" | "qwen3-tts-vd-realtime-2026-01-15" | "qwen3-tts-vd-realtime-2025-12-16";
};

/** The input of qwen3-tts-vd. @inline */
type Qwen3TtsVdInput = {
  /** Words to speak. At most 600 characters. */
  prompt: string;
  /** Result_data.voice of a qwen-voice-design task; no presets. */
  voice: string;
  /** Detected when omitted. */
  language_type?: "Auto" | "Chinese" | "English" | "Japanese" | "Korean" | "French" | "German" | "Spanish" | "Italian" | "Russian" | "Portuguese";
};

/** The input of suno-persona. @inline */
type SunoPersonaInput = {
  /** Model params. */
  model_params: {
    /** Own finished Suno music task, v4 or newer. */
    source_task_id: string;
    /** From result_data.songs; usable once. */
    result_id: string;
    /** Name. */
    name: string;
    /** Its musical character. */
    description: string;
    /** Seconds; start of the sampled vocals. At least 0. */
    vocal_start?: number;
    /** Seconds; 10 to 30 after vocal_start. At least 0. */
    vocal_end?: number;
    /** Genre tags. */
    style?: string;
  };
};

/** The input of suno-v4-beta. @inline */
type SunoV4BetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 3000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 200 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Refused on this version. */
  persona_id?: string;
  /** Unavailable on this version. */
  persona_model?: "style_persona" | "voice_persona";
  /** Refused on this version. 10 to 360. */
  duration?: number;
};

/** The input of suno-v4.5-beta. @inline */
type SunoV45BetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Refused on this version. */
  persona_id?: string;
  /** Unavailable on this version. */
  persona_model?: "style_persona" | "voice_persona";
  /** Refused on this version. 10 to 360. */
  duration?: number;
};

/** The input of suno-v4.5all-beta. @inline */
type SunoV45allBetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Refused on this version. */
  persona_id?: string;
  /** Unavailable on this version. */
  persona_model?: "style_persona" | "voice_persona";
  /** Refused on this version. 10 to 360. */
  duration?: number;
};

/** The input of suno-v4.5plus-beta. @inline */
type SunoV45plusBetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Refused on this version. */
  persona_id?: string;
  /** Unavailable on this version. */
  persona_model?: "style_persona" | "voice_persona";
  /** Refused on this version. 10 to 360. */
  duration?: number;
};

/** The input of suno-v5-beta. @inline */
type SunoV5BetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Result_data.persona_id of a suno-persona task; custom mode only. */
  persona_id?: string;
  /** Reuse style or voice; ignored without persona_id. */
  persona_model?: "style_persona" | "voice_persona";
  /** Refused on this version. 10 to 360. */
  duration?: number;
};

/** The input of suno-v5.5-beta. @inline */
type SunoV55BetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Result_data.persona_id of a suno-persona task; custom mode only. */
  persona_id?: string;
  /** Reuse style or voice; ignored without persona_id. */
  persona_model?: "style_persona" | "voice_persona";
  /** Target seconds, approximate; price unaffected. 10 to 360. */
  duration?: number;
};

/** The input of suno-v6-beta. @inline */
type SunoV6BetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Result_data.persona_id of a suno-persona task; custom mode only. */
  persona_id?: string;
  /** Reuse style or voice; ignored without persona_id. */
  persona_model?: "style_persona" | "voice_persona";
  /** Target seconds; under 60 still gives about 60. 10 to 360. */
  duration?: number;
};

/** The input of suno-v6-mini-beta. @inline */
type SunoV6MiniBetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Result_data.persona_id of a suno-persona task; custom mode only. */
  persona_id?: string;
  /** Reuse style or voice; ignored without persona_id. */
  persona_model?: "style_persona" | "voice_persona";
  /** Accepted but ignored; expect about 3 minutes. 10 to 360. */
  duration?: number;
};

/** The input of suno-v6-wild-beta. @inline */
type SunoV6WildBetaInput = {
  /** True: supply your own lyrics, style, title. Default: `false`. */
  custom_mode?: boolean;
  /** No singing. Default: `false`. */
  instrumental?: boolean;
  /** Song idea; the lyrics in custom mode. At most 5000 characters. */
  prompt?: string;
  /** Genre and mood tags; custom mode only. At most 1000 characters. */
  style?: string;
  /** Custom mode only. At most 80 characters. */
  title?: string;
  /** Genres to keep out; custom mode only. At most 200 characters. */
  negative_tags?: string;
  /** A bias, no promise; custom mode only. */
  vocal_gender?: "m" | "f";
  /** Strictness about style; custom mode only. 0 to 1. */
  style_weight?: number;
  /** Higher is stranger; custom mode only. 0 to 1. */
  weirdness_constraint?: number;
  /** Audio influence; custom mode only. 0 to 1. */
  audio_weight?: number;
  /** Result_data.persona_id of a suno-persona task; custom mode only. */
  persona_id?: string;
  /** Reuse style or voice; ignored without persona_id. */
  persona_model?: "style_persona" | "voice_persona";
  /** Target seconds, approximate; price unaffected. 10 to 360. */
  duration?: number;
};

/** The input of voice-enrollment. @inline */
type VoiceEnrollmentInput = {
  /** Speech sample to clone; public http(s); 16 kHz or more. At most 2048 characters. Formats wav/mp3/m4a, maxMB 10, maxSeconds 60. */
  audio_url?: MediaInput;
  /** Goes into the voice name, lower-cased. At most 10 characters. */
  preferred_name: string;
  /** Language. Default: `"zh"`. */
  language?: "zh" | "en" | "ja" | "ko" | "de" | "fr" | "it" | "ru" | "pt" | "es";
  /** Target model. Default: `"qwen-audio-3.1-tts-flash"`. */
  target_model?: "qwen-audio-3.1-tts-flash";
  /** Describes the voice to design. At most 500 characters. */
  voice_prompt?: string;
  /** Spoken in the design sample. 15 to 200 characters. */
  preview_text?: string;
  /** Design sample Hz; 0 or null means default. Default: `24000`. */
  sample_rate?: 24000 | 0 | null;
  /** Design sample file type; empty or null means default. Default: `"wav"`. */
  response_format?: "wav" | "" | null;
};
