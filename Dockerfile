# tests/wheel.py follows these instructions without a container engine.
FROM python:3.11-slim

# The drivers to add, as in: docker build --build-arg EXTRAS=oracle,mysql .
ARG EXTRAS=""

WORKDIR /usr/src/differ
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

# Mount the site here, and give its owner as --user.
WORKDIR /srv/differ
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["differ"]
CMD ["serve"]
