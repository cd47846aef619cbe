// GLES links no program without a fragment stage.
void main() {}
