# From the root of the repository: make package && docker build -f deploy/Dockerfile -t kstage:0.1.0 build/package
FROM debian:stable-slim
ADD kstage-*-linux-amd64.tar.gz /opt/
RUN ln -s /opt/kstage-*/bin/kstage /usr/local/bin/kstage
USER 65532:65532
ENTRYPOINT ["kstage"]
